// In newer kernels the unwind data of this code begins with its first byte, so a caller's lookup misses it.

#include "runtime/cpu/signal_return.hpp"

#include <signal.h>
#include <ucontext.h>

#include <cstddef>

namespace nfr {

std::span<const SignalReturn> pd_signal_returns() {
  // pop %eax; mov $SYS_sigreturn, %eax. The frame has the signal's number, and then only the registers.
  static constexpr uint8_t kPlain[] = {0x58, 0xb8, 0x77, 0, 0, 0};
  constexpr int32_t kPlainOffset = 4 - static_cast<int32_t>(offsetof(ucontext_t, uc_mcontext));
  // mov $SYS_rt_sigreturn, %eax; int $0x80. The frame begins with the handler's three arguments.
  static constexpr uint8_t kInformed[] = {0xb8, 0xad, 0, 0, 0, 0xcd, 0x80};
  static constexpr SignalReturn kReturns[] = {{kPlain, kPlainOffset}, {kInformed, 12 + sizeof(siginfo_t)}};
  return kReturns;
}

}  // namespace nfr
