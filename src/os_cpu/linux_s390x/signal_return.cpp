#include "runtime/cpu/signal_return.hpp"

namespace nfr {

// Without SA_SIGINFO the frame has only the registers, so its offset is that of a ucontext_t around them.
std::span<const SignalReturn> pd_signal_returns() {
  // svc SYS_sigreturn
  static constexpr uint8_t kPlain[] = {0x0a, 0x77};
  // svc SYS_rt_sigreturn
  static constexpr uint8_t kWithInfo[] = {0x0a, 0xad};
  static constexpr SignalReturn kReturns[] = {{kPlain, 136}, {kWithInfo, 296}};
  return kReturns;
}

}  // namespace nfr
