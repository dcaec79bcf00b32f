#pragma once

#include <memory>

#include "runtime/ids.hpp"
#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr {

struct CpuTimes {
  Nanos user = 0;
  Nanos system = 0;

  Nanos total() const { return user + system; }
  CpuTimes operator+(CpuTimes other) const { return {user + other.user, system + other.system}; }
  CpuTimes operator-(CpuTimes other) const { return {user - other.user, system - other.system}; }
};

struct PageFaults {
  uint64_t minor = 0;
  // Those that had to wait for a disk.
  uint64_t major = 0;
};

struct ProcessCpuTimes {
  // All its threads, living and ended.
  CpuTimes own;
  // The descendants that it has waited for.
  CpuTimes children;
  // Tells it from a later process with the same id.
  uint64_t birth = 0;
  PageFaults faults;
};

// Of an ended process and the descendants that it waited for.
struct ResourceUsage {
  CpuTimes cpu;
  // Of the largest of them.
  uint64_t peak_resident = 0;
};

// Summed over the machine's processors.
struct MachineCpuTimes {
  Nanos busy = 0;
  Nanos idle = 0;
};

// Counters that only grow. The shared code turns them into loads and rates.
class CPUPerformanceInterface {
 public:
  CPUPerformanceInterface();
  ~CPUPerformanceInterface();

  // False stops the start of a recording. A port that lacks the interface returns true.
  bool initialize();

  // The processors that a load of 100% would fill.
  Result<int> processor_count() const;
  Result<MachineCpuTimes> machine_times() const;
  Result<uint64_t> context_switches() const;
  Result<ProcessCpuTimes> process_times(ProcessId process) const;
  Result<CpuTimes> thread_times(ProcessId process, ThreadId thread) const;

 private:
  struct Counters;
  std::unique_ptr<Counters> counters_;
};

}  // namespace nfr
