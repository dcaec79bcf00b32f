#pragma once

#include "jfr/process/resource_account.hpp"

namespace nfr::jfr {

// Writes jdk.ThreadCPULoad: each period for the threads that have run, and once more when a thread ends.
class ThreadLoads final : public ProcessListener {
 public:
  ThreadLoads(ChunkWriter& writer, const Settings& settings, ProcessTable& processes,
              ResourceAccount& resources, const CPUPerformanceInterface& counters)
      : writer_(writer),
        settings_(settings),
        processes_(processes),
        resources_(resources),
        counters_(counters) {
    processes.add_listener(*this);
  }
  ThreadLoads(const ThreadLoads&) = delete;

  void write(Nanos now);
  // Between two writes. Where there are no samples, it keeps a reading for a thread that ends before the
  // next.
  void read_unsampled();
  // The next loads count from now.
  void restart(Nanos now);
  // No source takes samples, so a thread without one may have run all the same.
  void expect_no_samples() { samples_show_load_ = false; }

 private:
  void on_process_end(RecordedProcess& process, Nanos time) override;
  void on_thread_start(RecordedProcess& process, RecordedThread& thread, const RecordedThread* parent,
                       Nanos time) override;
  void on_thread_end(RecordedProcess& process, RecordedThread& thread, std::optional<CpuTimes> times,
                     Nanos time) override;
  bool has_samples() const { return samples_show_load_ && settings_.sampling_interval() != 0; }
  void write_load(RecordedThread& thread, CpuTimes times, Nanos since, Nanos now);

  ChunkWriter& writer_;
  const Settings& settings_;
  ProcessTable& processes_;
  ResourceAccount& resources_;
  const CPUPerformanceInterface& counters_;
  bool samples_show_load_ = true;
  Nanos last_written_ = 0;
  Nanos written_before_ = 0;
  // Of the first thread that ended last, by RecordedProcess::order. It starts again if that was an exec.
  std::optional<std::pair<uint64_t, CpuTimes>> ended_first_thread_;
};

}  // namespace nfr::jfr
