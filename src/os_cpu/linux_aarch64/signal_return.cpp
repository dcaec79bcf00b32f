#include "runtime/cpu/signal_return.hpp"

namespace nfr {

// The context follows a siginfo_t.
std::span<const SignalReturn> pd_signal_returns() {
  // mov x8, #SYS_rt_sigreturn; svc #0
  static constexpr uint8_t kReturn[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4};
  static constexpr SignalReturn kReturns[] = {{kReturn, 128}};
  return kReturns;
}

}  // namespace nfr
