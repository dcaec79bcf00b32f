#include "runtime/process/access.hpp"

#include "runtime/process/inspection.hpp"
#include "windows/system.hpp"

namespace nfr::os {
namespace {

Access access_with(std::optional<ProcessId> process, DWORD more_rights) {
  if (!process || open_process(*process, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | more_rights))
    return {};
  if (GetLastError() != ERROR_ACCESS_DENIED) return {Access::Level::kDenied, windows_error().message};
  return {Access::Level::kDenied, "it is another user's, elevated or protected",
          "Run nfr as that user, and elevated if the process is."};
}

}  // namespace

Access kernel_sampler_access(std::optional<ProcessId>) {
  return {Access::Level::kNotImplemented, "it is not implemented on this platform"};
}

Access suspension_access(std::optional<ProcessId> process) {
  return access_with(process, PROCESS_SUSPEND_RESUME);
}

Access inspection_access(std::optional<ProcessId> process) {
  Access access = access_with(process, 0);
  if (!access.is_usable() || !process || has_native_word_size(*process)) return access;
  return {Access::Level::kPartial, "it is built for another word size, so its waits have no stacks"};
}

bool shares_socket_names(ProcessId) { return true; }

}  // namespace nfr::os
