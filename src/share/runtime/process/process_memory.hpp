#pragma once

#include <span>
#include <vector>

#include "runtime/file.hpp"
#include "runtime/process/process.hpp"

namespace nfr::os {

struct MemoryLayout {
  // With the system's image, under kSystemImage.
  std::vector<CodeMapping> code;
  // Where each stretch of writable memory ends, ascending.
  std::vector<Address> writable_ends;
};

// The path of system_image(), as the loader has it.
inline constexpr std::string_view kSystemImage = "linux-vdso.so.1";

Result<MemoryLayout> memory_layout(ProcessId process);
// Where the start of the file behind `mapping` is mapped.
Result<Address> header_of_mapping(ProcessId process, const CodeMapping& mapping);
// Returns how many bytes could be read. `thread` is any living one, or 0 to have one found.
size_t read_memory(ProcessId process, ThreadId thread, Address address, std::span<uint8_t> into);

// The list of generated code that the process keeps for profilers, a line of `START SIZE NAME` each.
Result<File> open_generated_code_list(ProcessId process);
// The file jit-PID.dump, which a process maps so that profilers find it.
Result<File> open_jit_dump(ProcessId process);
// A line of `ADDRESS TYPE NAME` for each symbol of the kernel.
Result<File> open_kernel_symbol_list();

}  // namespace nfr::os
