#pragma once

// Reading and parsing /proc. The parsers take text, so that tests can feed them other machines' files.

#include <fcntl.h>

#include <optional>
#include <string>
#include <vector>

#include "runtime/machine/cpu_performance.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/thread_probe.hpp"

namespace nfr::os {

// Not "/", which qemu-user takes for the directory of its guest's libraries.
inline constexpr char kOwnRoot[] = "/proc/self/root";

// /proc/PID/NAME.
std::string proc_path(ProcessId process, std::string_view name);
// /proc/PID/task/TID/NAME.
std::string task_path(ProcessId process, ThreadId thread, std::string_view name);
// Leads to the file that the recorder has open, whatever has become of its name.
std::string descriptor_path(int descriptor);
// Each is empty if it cannot be read.
std::string read_system_file(const std::string& path);
std::string read_link(const std::string& path, int directory = AT_FDCWD);
std::vector<int64_t> ids_listed_in(const std::string& directory);

// /proc/PID shows no memory or files once the first thread has ended, but /proc/TID of another does.
ThreadId living_thread(ProcessId process);
// The id by which the process knows itself.
ProcessId innermost_id(ProcessId process);
// Of the recorder itself.
bool has_seccomp_filter();
// Less the mark that the kernel adds to the path of a deleted file.
std::string_view undeleted(std::string_view path);
// CodeMapping::path for what the kernel calls a mapping; empty if it has no file.
std::string code_path(std::string_view name);

// Of /proc/PID/stat or /proc/PID/task/TID/stat.
struct TaskStat {
  std::string name;
  char state = '?';
  ProcessId parent = 0;
  bool is_kernel_thread = false;
  bool is_secondary_thread = false;
  ProcessCpuTimes times;
  int64_t threads = 0;
  // With the id, it tells one process from a later one.
  uint64_t start_ticks = 0;
  // Of a zombie, as waitpid would give it. Also 0 for a reader who may not know.
  int wait_status = 0;
  Address stack_start = 0;

  bool has_ended() const { return state == 'Z' || state == 'X'; }
};

// A line of /proc/PID/maps.
struct Region {
  Address start;
  Address end;
  bool is_writable;
  bool is_code;
  uint64_t file_offset;
  uint64_t device;
  uint64_t inode;
  std::string_view path;

  CodeMapping as_code() const { return {start, end, file_offset, code_path(path), inode, device}; }
};

std::optional<TaskStat> parse_task_stat(std::string_view text);
std::optional<MachineCpuTimes> parse_machine_times(std::string_view proc_stat);
// Of /proc/PID/task/TID/schedstat.
std::optional<ThreadActivity> parse_thread_activity(std::string_view text);
std::vector<Region> parse_regions(std::string_view maps);
std::vector<CodeMapping> parse_code_mappings(std::string_view maps);
// "0-3,8" as in /sys/devices/system/cpu/online.
std::vector<int> parse_cpu_list(std::string_view text);

}  // namespace nfr::os
