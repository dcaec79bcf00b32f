#include "runtime/process/process.hpp"

namespace nfr::os {

Result<std::unique_ptr<ExitWatch>> watch_exit(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
int64_t id_from_inside(int64_t id) { return id; }
Result<ResidentSet> resident_set(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<std::vector<std::string>> arguments_of(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<std::vector<std::string>> initial_environment(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<std::vector<CodeMapping>> code_mappings(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
ByteSpan system_image() { return {}; }
Result<std::string> own_executable() { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
