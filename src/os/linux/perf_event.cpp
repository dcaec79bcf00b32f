#include "linux/perf_event.hpp"

#include <sys/syscall.h>

#include <ctime>

#include "linux/thread_registers.hpp"

namespace nfr::os {

perf_event_attr sampling_attributes(Nanos interval, uint32_t stack_size, bool with_kernel) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  // Not a hardware counter: virtual machines lack them, and cycles are not time.
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_TASK_CLOCK;
  attributes.sample_period = static_cast<uint64_t>(interval);
  attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN |
                           PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attributes.sample_regs_user = pd_sampled_registers();
  attributes.sample_stack_user = stack_size;
  attributes.exclude_callchain_user = 1;
  attributes.exclude_kernel = attributes.exclude_callchain_kernel = with_kernel ? 0 : 1;
  attributes.exclude_hv = 1;
  attributes.inherit = 1;
  attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = attributes.task = 1;
  attributes.sample_id_all = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

perf_event_attr idle_attributes() {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_DUMMY;
  attributes.disabled = attributes.exclude_kernel = attributes.exclude_hv = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

Descriptor open_perf_event(const perf_event_attr& attributes, ThreadId thread, int cpu) {
  return Descriptor(static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, static_cast<pid_t>(thread), cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

Descriptor open_processor_event(const perf_event_attr& attributes, int cpu, const Descriptor& control_group) {
  const unsigned long flags = PERF_FLAG_FD_CLOEXEC | (control_group ? PERF_FLAG_PID_CGROUP : 0);
  return Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, control_group.get(), cpu, -1, flags)));
}

}  // namespace nfr::os
