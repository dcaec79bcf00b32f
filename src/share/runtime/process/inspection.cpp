#include "runtime/process/inspection.hpp"

namespace nfr::os {

Result<ProcessDescription> describe_process(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
bool has_native_word_size(ProcessId) { return true; }
std::string working_directory_of(ProcessId) { return {}; }
std::string thread_name(ProcessId, ThreadId) { return {}; }
std::vector<ThreadId> threads_of(ProcessId) { return {}; }
std::vector<ProcessId> all_processes() { return {}; }
Result<ProcessId> parent_of(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<uint64_t> group_of(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
bool is_orphan(ProcessId) { return false; }
Result<uint64_t> creation_count() { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<Nanos> cpu_clock(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
