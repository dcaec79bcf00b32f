#include "runtime/cpu/signal_return.hpp"

namespace nfr {

// The context follows a siginfo_t.
std::span<const SignalReturn> pd_signal_returns() {
  // li a7, SYS_rt_sigreturn; ecall
  static constexpr uint8_t kReturn[] = {0x93, 0x08, 0xb0, 0x08, 0x73, 0x00, 0x00, 0x00};
  static constexpr SignalReturn kReturns[] = {{kReturn, 128}};
  return kReturns;
}

}  // namespace nfr
