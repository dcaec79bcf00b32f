#include "runtime/process/signal_timers.hpp"

namespace nfr::os {

Result<std::unique_ptr<SignalTimers>> open_signal_timers() { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
