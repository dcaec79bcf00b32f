#include "runtime/process/access.hpp"

#include "windows/system.hpp"

namespace nfr::os {
namespace {

Access unwritten() { return {Access::Level::kNotImplemented, "it is not implemented on this platform"}; }

}  // namespace

Access kernel_sampler_access(std::optional<ProcessId>) { return unwritten(); }

Access suspension_access(std::optional<ProcessId> process) {
  if (!process ||
      open_process(*process, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | PROCESS_SUSPEND_RESUME))
    return {};
  if (GetLastError() != ERROR_ACCESS_DENIED) return {Access::Level::kDenied, windows_error().message};
  return {Access::Level::kDenied, "it is another user's, elevated or protected",
          "Run nfr as that user, and elevated if the process is."};
}

// Whether and where a thread waits is not known.
Access inspection_access(std::optional<ProcessId>) { return unwritten(); }

bool shares_socket_names(ProcessId) { return true; }

}  // namespace nfr::os
