#include "runtime/process/thread_probe.hpp"

#include "runtime/process/inspection.hpp"

namespace nfr::os {

Result<std::unique_ptr<ThreadProbe>> probe_thread(ProcessId, ThreadId) {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}

}  // namespace nfr::os
