#pragma once

// Scopes whose members the system itself keeps: the machine, and a control group with those below it.

#include "runtime/machine/container.hpp"
#include "runtime/machine/cpu_performance.hpp"
#include "runtime/process/kernel_sampler.hpp"

namespace nfr::os {

// Samples whatever runs on each processor, once an interval of the time that the processor works for the set.
// So it needs to know no process beforehand, and misses none for being short.
class ProcessorSampler {
 public:
  virtual ~ProcessorSampler() = default;
  // As KernelSampler::take. A thread may be sampled for a moment after its end has been reported.
  virtual void take(KernelBatch& batch) = 0;
};

class ProcessSet {
 public:
  virtual ~ProcessSet() = default;

  // Sorted.
  virtual std::vector<ProcessId> members() const = 0;
  // Running totals of all that have ever been members. They stand still once a group has been removed.
  virtual CpuTimes cpu_times() = 0;
  // They are measured, and not estimated from ticks.
  virtual bool has_exact_times() const = 0;
  virtual uint64_t resident_size() = 0;
  // Null for the machine.
  virtual std::unique_ptr<Container> container() const = 0;
  virtual bool exists() const = 0;

  // The error names the missing privilege.
  virtual Result<std::unique_ptr<ProcessorSampler>> open_sampler(Nanos interval) const = 0;
  // What the stacks will lack with this user's rights, and what would help. Empty if nothing.
  virtual std::string lack_of_rights() const = 0;
  // As control_group_of, for a sample with this KernelRecord::control_group. The process may be gone.
  virtual std::string control_group_of_sample(uint64_t id, ProcessId process) = 0;
};

Result<std::unique_ptr<ProcessSet>> open_machine();
// `path` is a group's directory, or its name as control_group_of gives it.
Result<std::unique_ptr<ProcessSet>> open_control_group(const std::string& path);

// As in /system.slice/nginx.service. Empty if it cannot be known.
std::string control_group_of(ProcessId process);

}  // namespace nfr::os
