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
// A line of `ADDRESS TYPE NAME` for each symbol of the kernel.
Result<File> open_kernel_symbol_list();

// Counters that only grow. A thread whose counters are as they were has not run.
struct ThreadActivity {
  // May lag by a tick while the thread is on a processor.
  Nanos cpu = 0;
  // Ready, but without a processor.
  Nanos queued = 0;
  uint64_t turns = 0;

  bool operator==(const ThreadActivity&) const = default;
};

enum class ThreadState { running, sleeping, disk_wait, stopped, ended };

// What is not known, or not permitted, is empty.
struct ThreadWait {
  std::string system_call;
  // The function of the kernel that it waits in.
  std::string channel;
  Address pc = 0;
  Address stack_pointer = 0;
};

// It is not misled when the id is used again.
class ThreadProbe {
 public:
  virtual ~ThreadProbe() = default;
  // Empty once the thread is gone.
  virtual std::optional<ThreadActivity> activity() = 0;
  virtual ThreadState state() = 0;
  virtual ThreadWait wait() = 0;
  // Only that part of it, for those who ask often.
  virtual std::string wait_channel() { return wait().channel; }
  // An estimate, in coarse steps.
  virtual Nanos system_time() = 0;
};

Result<std::unique_ptr<ThreadProbe>> probe_thread(ProcessId process, ThreadId thread);

}  // namespace nfr::os
