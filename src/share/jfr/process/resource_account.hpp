#pragma once

#include <array>

#include "jfr/process/process_table.hpp"
#include "runtime/process/process_set.hpp"

namespace nfr::jfr {

// Adds up what the recorded processes use, also those that have ended.
class ResourceAccount final : public ProcessListener {
 public:
  ResourceAccount(ProcessTable& processes, const CPUPerformanceInterface& counters)
      : processes_(processes), counters_(counters) {
    processes.add_listener(*this);
  }
  ResourceAccount(const ResourceAccount&) = delete;

  // From now on the totals are the system's own for this set, of which the table holds only a part.
  void count_whole(std::shared_ptr<os::ProcessSet> set) { whole_ = std::move(set); }

  // As far as it can be known. It never shrinks.
  CpuTimes read_cpu_times();
  // What they have used so far is left out of it.
  void count_cpu_from_now();
  // A running total, as of the last reading of the CPU times.
  PageFaults page_faults() const { return faults_; }
  // Their size together, where a page that they share counts once; and the largest such size or single peak
  // so far.
  os::ResidentSet read_resident_set();
  // Of the root that has just ended. It is exact, where the last reading was not.
  void set_root_usage(ResourceUsage usage);
  // False once the process has been waited for, and its id may be another's.
  bool still_has_its_id(RecordedProcess& process) { return refresh_times(process); }

 private:
  void on_process_end(RecordedProcess& process, Nanos time) override;
  bool refresh_times(RecordedProcess& process);
  std::array<CpuTimes, 2> sum_cpu_times();
  void refresh_proportional_sizes();

  ProcessTable& processes_;
  const CPUPerformanceInterface& counters_;
  std::shared_ptr<os::ProcessSet> whole_;
  // With their children. Of the last root that has ended, and of those before it.
  CpuTimes last_ended_root_;
  CpuTimes earlier_roots_;
  // Without their children. Of all processes that have ended.
  CpuTimes ended_own_;
  std::array<CpuTimes, 2> sums_at_start_;
  CpuTimes total_;
  PageFaults faults_;
  uint64_t peak_resident_ = 0;
  // When the reading of proportional sizes so far has been paid for.
  Nanos proportions_paid_at_ = 0;
};

}  // namespace nfr::jfr
