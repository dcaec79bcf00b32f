#include "runtime/machine/cpu_performance.hpp"

#include <unistd.h>

#include "linux/procfs.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

// The stat files count in hundredths of a second. They give the proportions, and `exact` the sum.
CpuTimes scale_to(CpuTimes coarse, Nanos exact) {
  if (exact <= 0) return coarse;
  const double share =
      coarse.total() > 0 ? static_cast<double>(coarse.system) / static_cast<double>(coarse.total()) : 0;
  const auto system = static_cast<Nanos>(static_cast<double>(exact) * share);
  return {exact - system, system};
}

}  // namespace

struct CPUPerformanceInterface::Counters {
  int processors = 0;
};

CPUPerformanceInterface::CPUPerformanceInterface() : counters_(std::make_unique<Counters>()) {}
CPUPerformanceInterface::~CPUPerformanceInterface() = default;

bool CPUPerformanceInterface::initialize() {
  counters_->processors = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  return counters_->processors > 0;
}

Result<int> CPUPerformanceInterface::processor_count() const { return counters_->processors; }

Result<MachineCpuTimes> CPUPerformanceInterface::machine_times() const {
  if (const auto times = os::parse_machine_times(os::read_system_file("/proc/stat"))) return *times;
  return Error{"cannot read /proc/stat"};
}

Result<uint64_t> CPUPerformanceInterface::context_switches() const {
  if (const auto count = number_of_line(os::read_system_file("/proc/stat"), "ctxt"))
    return static_cast<uint64_t>(*count);
  return Error{"cannot read /proc/stat"};
}

Result<ProcessCpuTimes> CPUPerformanceInterface::process_times(ProcessId process) const {
  const auto stat = os::parse_task_stat(os::read_system_file(os::proc_path(process, "stat")));
  if (!stat) return Error{"no such process"};
  return ProcessCpuTimes{scale_to(stat->times.own, os::cpu_clock(process).value_or(0)), stat->times.children,
                         stat->start_ticks, stat->times.faults};
}

Result<CpuTimes> CPUPerformanceInterface::thread_times(ProcessId process, ThreadId thread) const {
  const std::string task = os::proc_path(process, "task/" + std::to_string(thread));
  const auto stat = os::parse_task_stat(os::read_system_file(task + "/stat"));
  if (!stat) return Error{"no such thread"};
  const std::string scheduled = os::read_system_file(task + "/schedstat");
  return scale_to(stat->times.own, parse_number<Nanos>(scheduled.substr(0, scheduled.find(' '))).value_or(0));
}

}  // namespace nfr
