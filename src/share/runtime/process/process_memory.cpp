#include "runtime/process/process_memory.hpp"

#include "runtime/process/inspection.hpp"

namespace nfr::os {

Result<MemoryLayout> memory_layout(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<Address> header_of_mapping(ProcessId, const CodeMapping&) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
size_t read_memory(ProcessId, ThreadId, Address, std::span<uint8_t>) { return 0; }
Result<File> open_generated_code_list(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<File> open_jit_dump(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<File> open_kernel_symbol_list() { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
