#include "runtime/cpu/signal_return.hpp"

namespace nfr {

std::span<const SignalReturn> pd_signal_returns() { return {}; }

}  // namespace nfr
