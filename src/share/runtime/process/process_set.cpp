#include "runtime/process/process_set.hpp"

namespace nfr::os {

Result<std::unique_ptr<ProcessSet>> open_machine() { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<std::unique_ptr<ProcessSet>> open_control_group(const std::string&) {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}
std::string control_group_of(ProcessId) { return ""; }

}  // namespace nfr::os
