#include "runtime/machine/cpu_performance.hpp"

#include <sys/param.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/user.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <vector>

#include "bsd_family/sysctl.hpp"
#include "posix/system_records.hpp"

namespace nfr {
namespace {

// One for the process, or with KERN_PROC_INC_THREAD one for each thread. Empty if it has gone.
std::vector<kinfo_proc> kernel_records(ProcessId process, int flags) {
  const int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID | flags, static_cast<int>(process)};
  for (std::vector<kinfo_proc> records(1);; records.resize(4 * records.size())) {
    size_t size = records.size() * sizeof(kinfo_proc);
    if (sysctl(name, std::size(name), records.data(), &size, nullptr, 0) == 0) {
      records.resize(size / sizeof(kinfo_proc));
      return records;
    }
    if (errno != ENOMEM) return {};
  }
}

CpuTimes times_of(const rusage& usage) {
  return {os::to_nanos(usage.ru_utime), os::to_nanos(usage.ru_stime)};
}

}  // namespace

struct CPUPerformanceInterface::Counters {
  int processors = 0;
  // Of the statistics clock, in which kern.cp_time counts.
  int frequency = 0;
};

CPUPerformanceInterface::CPUPerformanceInterface() : counters_(std::make_unique<Counters>()) {}
CPUPerformanceInterface::~CPUPerformanceInterface() = default;

bool CPUPerformanceInterface::initialize() {
  // Not only those that are online for this process: machine_times sums them all.
  counters_->processors = static_cast<int>(sysconf(_SC_NPROCESSORS_CONF));
  const clockinfo clocks = os::sysctl_value<clockinfo>("kern.clockrate").value_or(clockinfo{});
  counters_->frequency = clocks.stathz != 0 ? clocks.stathz : clocks.hz;
  return counters_->processors > 0;
}

Result<int> CPUPerformanceInterface::processor_count() const { return counters_->processors; }

Result<MachineCpuTimes> CPUPerformanceInterface::machine_times() const {
  const auto ticks = os::sysctl_value<std::array<long, CPUSTATES>>("kern.cp_time");
  if (!ticks || counters_->frequency <= 0) return Error{"cannot read kern.cp_time"};
  const auto time_in = [&](int state) { return (*ticks)[state] * (kSecond / counters_->frequency); };
  return MachineCpuTimes{time_in(CP_USER) + time_in(CP_NICE) + time_in(CP_SYS) + time_in(CP_INTR),
                         time_in(CP_IDLE)};
}

Result<uint64_t> CPUPerformanceInterface::context_switches() const {
  if (const auto count = os::sysctl_value<uint64_t>("vm.stats.sys.v_swtch")) return *count;
  return Error{"cannot read vm.stats.sys.v_swtch"};
}

Result<ProcessCpuTimes> CPUPerformanceInterface::process_times(ProcessId process) const {
  const std::vector<kinfo_proc> records = kernel_records(process, 0);
  if (records.empty()) return Error{"no such process"};
  const kinfo_proc& record = records.front();
  // The start is given as a time of day, and moves with the boot time whenever the clock is set.
  const timeval boot = os::sysctl_value<timeval>("kern.boottime").value_or(timeval{});
  return ProcessCpuTimes{times_of(record.ki_rusage), times_of(record.ki_rusage_ch),
                         static_cast<uint64_t>(os::to_nanos(record.ki_start) - os::to_nanos(boot))};
}

Result<CpuTimes> CPUPerformanceInterface::thread_times(ProcessId process, ThreadId thread) const {
  for (const kinfo_proc& record : kernel_records(process, KERN_PROC_INC_THREAD)) {
    if (record.ki_tid == thread) return times_of(record.ki_rusage);
  }
  return Error{"no such thread"};
}

}  // namespace nfr
