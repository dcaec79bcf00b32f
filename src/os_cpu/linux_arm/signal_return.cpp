#include "runtime/cpu/signal_return.hpp"

namespace nfr {

// Only with SA_SIGINFO does a siginfo_t come before the context.
std::span<const SignalReturn> pd_signal_returns() {
  // mov.w r7, #SYS_sigreturn; svc 0
  static constexpr uint8_t kThumb[] = {0x4f, 0xf0, 0x77, 0x07, 0x00, 0xdf};
  // mov.w r7, #SYS_rt_sigreturn; svc 0
  static constexpr uint8_t kThumbWithInfo[] = {0x4f, 0xf0, 0xad, 0x07, 0x00, 0xdf};
  // mov r7, #SYS_sigreturn; svc 0
  static constexpr uint8_t kArm[] = {0x77, 0x70, 0xa0, 0xe3, 0x00, 0x00, 0x00, 0xef};
  // mov r7, #SYS_rt_sigreturn; svc 0
  static constexpr uint8_t kArmWithInfo[] = {0xad, 0x70, 0xa0, 0xe3, 0x00, 0x00, 0x00, 0xef};
  static constexpr SignalReturn kReturns[] = {
      {kThumb, 0}, {kThumbWithInfo, 128}, {kArm, 0}, {kArmWithInfo, 128}};
  return kReturns;
}

}  // namespace nfr
