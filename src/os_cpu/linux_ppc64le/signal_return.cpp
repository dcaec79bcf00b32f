#include "runtime/cpu/signal_return.hpp"

namespace nfr {

// The context follows an empty frame, which the first instruction takes off.
std::span<const SignalReturn> pd_signal_returns() {
  // li r0, SYS_rt_sigreturn; sc
  static constexpr uint8_t kRest[] = {0xac, 0x00, 0x00, 0x38, 0x02, 0x00, 0x00, 0x44};
  // addi r1, r1, 128; and then the same
  static constexpr uint8_t kWhole[] = {0x80, 0x00, 0x21, 0x38, 0xac, 0x00,
                                       0x00, 0x38, 0x02, 0x00, 0x00, 0x44};
  static constexpr SignalReturn kReturns[] = {{kRest, 0}, {kWhole, 128}};
  return kReturns;
}

}  // namespace nfr
