#include "runtime/machine/cpu_performance.hpp"

#include "windows/system.hpp"

namespace nfr {

struct CPUPerformanceInterface::Counters {};

CPUPerformanceInterface::CPUPerformanceInterface() = default;
CPUPerformanceInterface::~CPUPerformanceInterface() = default;

bool CPUPerformanceInterface::initialize() { return true; }

Result<int> CPUPerformanceInterface::processor_count() const {
  const DWORD count = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  if (count == 0) return os::windows_error();
  return static_cast<int>(count);
}

Result<MachineCpuTimes> CPUPerformanceInterface::machine_times() const {
  FILETIME idle, system, user;
  if (!GetSystemTimes(&idle, &system, &user)) return os::windows_error();
  // The system's time includes the idle time.
  return MachineCpuTimes{os::to_nanos(user) + os::to_nanos(system) - os::to_nanos(idle), os::to_nanos(idle)};
}

Result<uint64_t> CPUPerformanceInterface::context_switches() const { return FUNCTIONALITY_NOT_IMPLEMENTED; }

// Windows does not add a child's time to its parent's.
Result<ProcessCpuTimes> CPUPerformanceInterface::process_times(ProcessId process) const {
  return os::times_of_process(os::open_process(process));
}

Result<CpuTimes> CPUPerformanceInterface::thread_times(ProcessId process, ThreadId thread) const {
  return os::times_of_thread(os::open_thread(process, thread));
}

}  // namespace nfr
