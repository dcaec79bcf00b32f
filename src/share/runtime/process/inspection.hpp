#pragma once

// Looking at a process from outside. Nothing here stops, wakes or signals it.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/file.hpp"
#include "runtime/process/process.hpp"

namespace nfr::os {

struct ProcessDescription {
  ProcessId parent = 0;
  std::string name;
  size_t thread_count = 0;
  // Changes when it runs another program.
  uint64_t image = 0;
};

// Fails, saying which, for an id that is free, a thread's, a zombie's or that of a part of the system.
Result<ProcessDescription> describe_process(ProcessId process);
// False only if it is known to be built for another word size than the recorder.
bool has_native_word_size(ProcessId process);
// Empty if it cannot be known.
std::string working_directory_of(ProcessId process);
std::string thread_name(ProcessId process, ThreadId thread);
// The living ones.
std::vector<ThreadId> threads_of(ProcessId process);
std::vector<ProcessId> all_processes();
Result<ProcessId> parent_of(ProcessId process);
// What it has from its parent and keeps when that ends, as a job of a shell does.
Result<uint64_t> group_of(ProcessId process);
// Whether the parent that it has now is known not to be the one that started it.
bool is_orphan(ProcessId process);
// Changes whenever a thread or process is created anywhere.
Result<uint64_t> creation_count();
// Of all its threads, living and ended. Far cheaper than CPUPerformanceInterface::process_times.
Result<Nanos> cpu_clock(ProcessId process);

}  // namespace nfr::os
