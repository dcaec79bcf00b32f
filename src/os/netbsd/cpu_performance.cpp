#include "runtime/machine/cpu_performance.hpp"

#include <sys/sched.h>
#include <sys/time.h>

#include <array>
#include <vector>

#include "netbsd/memory_counters.hpp"

namespace nfr {
namespace {

Nanos time_of(uint32_t seconds, uint32_t micros) { return seconds * kSecond + micros * kMicrosecond; }

std::optional<kinfo_proc2> record_of(ProcessId process) {
  const int name[] = {CTL_KERN, KERN_PROC2, KERN_PROC_PID, static_cast<int>(process), sizeof(kinfo_proc2), 1};
  kinfo_proc2 record{};
  size_t size = sizeof record;
  const bool is_read =
      sysctl(name, std::size(name), &record, &size, nullptr, 0) == 0 && size == sizeof record;
  return is_read && record.p_uvalid != 0 ? std::optional(record) : std::nullopt;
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
  counters_->processors = os::sysctl_value<int>("hw.ncpu").value_or(0);
  const clockinfo clocks = os::sysctl_value<clockinfo>("kern.clockrate").value_or(clockinfo{});
  counters_->frequency = clocks.stathz != 0 ? clocks.stathz : clocks.hz;
  return counters_->processors > 0;
}

Result<int> CPUPerformanceInterface::processor_count() const { return counters_->processors; }

Result<MachineCpuTimes> CPUPerformanceInterface::machine_times() const {
  const auto ticks = os::sysctl_value<std::array<int64_t, CPUSTATES>>("kern.cp_time");
  if (!ticks || counters_->frequency <= 0) return Error{"cannot read kern.cp_time"};
  const auto time_in = [&](int state) { return (*ticks)[state] * (kSecond / counters_->frequency); };
  return MachineCpuTimes{time_in(CP_USER) + time_in(CP_NICE) + time_in(CP_SYS) + time_in(CP_INTR),
                         time_in(CP_IDLE)};
}

Result<uint64_t> CPUPerformanceInterface::context_switches() const {
  if (const auto counters = os::memory_counters()) return static_cast<uint64_t>(counters->swtch);
  return Error{"cannot read vm.uvmexp2"};
}

// The kernel adds up the children's user and system time, and a thread's too. Both count as user time here.
Result<ProcessCpuTimes> CPUPerformanceInterface::process_times(ProcessId process) const {
  const std::optional<kinfo_proc2> record = record_of(process);
  if (!record) return Error{"no such process"};
  return ProcessCpuTimes{{time_of(record->p_uutime_sec, record->p_uutime_usec),
                          time_of(record->p_ustime_sec, record->p_ustime_usec)},
                         {time_of(record->p_uctime_sec, record->p_uctime_usec)},
                         static_cast<uint64_t>(time_of(record->p_ustart_sec, record->p_ustart_usec)),
                         {record->p_uru_minflt, record->p_uru_majflt}};
}

Result<CpuTimes> CPUPerformanceInterface::thread_times(ProcessId process, ThreadId thread) const {
  constexpr size_t kSpareThreads = 16;
  std::vector<kinfo_lwp> threads(record_of(process).value_or(kinfo_proc2{}).p_nlwps + kSpareThreads);
  const int name[] = {CTL_KERN, KERN_LWP, static_cast<int>(process), sizeof(kinfo_lwp),
                      static_cast<int>(threads.size())};
  size_t size = threads.size() * sizeof(kinfo_lwp);
  threads.resize(
      sysctl(name, std::size(name), threads.data(), &size, nullptr, 0) == 0 ? size / sizeof(kinfo_lwp) : 0);
  for (const kinfo_lwp& each : threads) {
    if (each.l_lid == thread) return CpuTimes{time_of(each.l_rtime_sec, each.l_rtime_usec)};
  }
  return Error{"no such thread"};
}

}  // namespace nfr
