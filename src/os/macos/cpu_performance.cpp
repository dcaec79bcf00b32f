#include "runtime/machine/cpu_performance.hpp"

#include <libproc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <span>

#include "bsd_family/sysctl.hpp"
#include "macos/mach_host.hpp"

namespace nfr {
namespace {

// The kernel's tick counters have 32 bits. This keeps their sum growing when they wrap.
class WidenedTicks {
 public:
  Nanos advance_to(uint32_t ticks) {
    total_ += ticks - static_cast<uint32_t>(total_);
    return static_cast<Nanos>(total_) * (kSecond / sysconf(_SC_CLK_TCK));
  }

 private:
  uint64_t total_ = 0;
};

}  // namespace

struct CPUPerformanceInterface::Counters {
  Nanos from_mach_time(uint64_t time) const {
    return static_cast<Nanos>(time / frequency * kSecond + time % frequency * kSecond / frequency);
  }

  int processors = 0;
  // Of the kernel's Mach time: 24 MHz on the first Apple chips, 1 GHz on Intel's.
  uint64_t frequency = 0;
  WidenedTicks busy;
  WidenedTicks idle;
};

CPUPerformanceInterface::CPUPerformanceInterface() : counters_(std::make_unique<Counters>()) {}
CPUPerformanceInterface::~CPUPerformanceInterface() = default;

bool CPUPerformanceInterface::initialize() {
  counters_->processors = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  // Not mach_timebase_info: under Rosetta that describes the emulated clock, which the counters do not use.
  counters_->frequency = os::sysctl_value<uint64_t>("hw.tbfrequency").value_or(0);
  return counters_->processors > 0;
}

Result<int> CPUPerformanceInterface::processor_count() const { return counters_->processors; }

// host_statistics has the sums, but gives stale ones to a caller that asks often.
Result<MachineCpuTimes> CPUPerformanceInterface::machine_times() const {
  natural_t processors = 0;
  processor_info_array_t words = nullptr;
  mach_msg_type_number_t word_count = 0;
  if (host_processor_info(os::MachHost().port(), PROCESSOR_CPU_LOAD_INFO, &processors, &words, &word_count) !=
      KERN_SUCCESS) {
    return Error{"cannot read the load of the processors"};
  }
  uint32_t busy = 0;
  uint32_t idle = 0;
  for (const auto& [ticks] : std::span(reinterpret_cast<const processor_cpu_load_info*>(words), processors)) {
    busy += ticks[CPU_STATE_USER] + ticks[CPU_STATE_NICE] + ticks[CPU_STATE_SYSTEM];
    idle += ticks[CPU_STATE_IDLE];
  }
  vm_deallocate(mach_task_self(), reinterpret_cast<vm_address_t>(words), word_count * sizeof *words);
  return MachineCpuTimes{counters_->busy.advance_to(busy), counters_->idle.advance_to(idle)};
}

// They are counted for each task, but not for the machine.
Result<uint64_t> CPUPerformanceInterface::context_switches() const { return FUNCTIONALITY_NOT_IMPLEMENTED; }

Result<ProcessCpuTimes> CPUPerformanceInterface::process_times(ProcessId process) const {
  const Counters& clock = *counters_;
  if (clock.frequency == 0) return Error{"cannot read hw.tbfrequency"};
  rusage_info_v1 usage{};
  if (proc_pid_rusage(static_cast<int>(process), RUSAGE_INFO_V1, reinterpret_cast<rusage_info_t*>(&usage)) !=
      0)
    return Error{errno == EPERM ? "it belongs to another user" : "no such process"};
  return ProcessCpuTimes{
      {clock.from_mach_time(usage.ri_user_time), clock.from_mach_time(usage.ri_system_time)},
      {clock.from_mach_time(usage.ri_child_user_time), clock.from_mach_time(usage.ri_child_system_time)},
      usage.ri_proc_start_abstime};
}

// `thread` is as pthread_threadid_np gives it. Unlike a process's, these times are in nanoseconds.
Result<CpuTimes> CPUPerformanceInterface::thread_times(ProcessId process, ThreadId thread) const {
  proc_threadinfo info{};
  constexpr int kSize = sizeof info;
  if (proc_pidinfo(static_cast<int>(process), PROC_PIDTHREADID64INFO, static_cast<uint64_t>(thread), &info,
                   kSize) != kSize)
    return Error{"no such thread"};
  return CpuTimes{static_cast<Nanos>(info.pth_user_time), static_cast<Nanos>(info.pth_system_time)};
}

}  // namespace nfr
