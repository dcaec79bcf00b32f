#include "runtime/cpu/signal_return.hpp"

namespace nfr {

// The context follows an ordinary frame.
std::span<const SignalReturn> pd_signal_returns() {
  // mov SYS_rt_sigreturn, %g1; ta 0x6d
  static constexpr uint8_t kReturn[] = {0x82, 0x10, 0x20, 0x65, 0x91, 0xd0, 0x20, 0x6d};
  static constexpr SignalReturn kReturns[] = {{kReturn, 192}};
  return kReturns;
}

}  // namespace nfr
