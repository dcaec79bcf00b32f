#include "runtime/process.hpp"

namespace nfr::os {

Result<std::unique_ptr<ExitWatch>> watch_exit(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<ResidentSet> resident_set(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<std::vector<std::string>> arguments_of(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<std::vector<std::string>> initial_environment(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<std::vector<CodeMapping>> code_mappings(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
void for_each_path_to_mapped_file(ProcessId, const std::string& path, Address,
                                  const std::function<bool(const std::string&)>& accept) {
  accept(path);
}
std::vector<std::string> paths_to_mapping(ProcessId, const CodeMapping& mapping) { return {mapping.path}; }
std::string path_within(ProcessId, const std::string& path) { return path; }
ByteSpan system_image() { return {}; }
Result<std::string> own_executable() { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
