#include "runtime/cpu/signal_return.hpp"

namespace nfr {

std::span<const SignalReturn> pd_signal_returns() {
  // mov $15, %rax; syscall
  static constexpr uint8_t kCode[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
  static constexpr SignalReturn kReturns[] = {{kCode, 0}};
  return kReturns;
}

}  // namespace nfr
