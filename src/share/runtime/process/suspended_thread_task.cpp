#include "runtime/process/suspended_thread_task.hpp"

namespace nfr::os {

// NOLINTNEXTLINE(performance-unnecessary-value-param): a port keeps it
Result<std::unique_ptr<SuspendedThreadTask>> make_suspended_thread_task(SuspendedThreadTask::Task) {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}

}  // namespace nfr::os
