#pragma once

// Reading and parsing /proc. The parsers take text, so that tests can feed them other machines' files.

#include <optional>
#include <string>
#include <vector>

#include "runtime/cpu_performance.hpp"
#include "runtime/process.hpp"

namespace nfr::os {

// /proc/PID/NAME.
std::string proc_path(ProcessId process, std::string_view name);
// Empty if it cannot be read.
std::string read_system_file(const std::string& path);

// Of /proc/PID/stat or /proc/PID/task/TID/stat.
struct TaskStat {
  char state = '?';
  ProcessCpuTimes times;
  int64_t threads = 0;
  // With the id, it tells one process from a later one.
  uint64_t start_ticks = 0;
  // Of a zombie, as waitpid would give it. Also 0 for a reader who may not know.
  int wait_status = 0;
};

std::optional<TaskStat> parse_task_stat(std::string_view text);
std::optional<MachineCpuTimes> parse_machine_times(std::string_view proc_stat);
std::vector<CodeMapping> parse_code_mappings(std::string_view maps);
// "0-3,8" as in /sys/devices/system/cpu/online.
std::vector<int> parse_cpu_list(std::string_view text);

}  // namespace nfr::os
