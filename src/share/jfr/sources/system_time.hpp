#pragma once

#include "jfr/sources/source.hpp"
#include "jfr/sources/system_time_ledger.hpp"

namespace nfr::jfr {

// For a source that gets no samples in the system. It writes that time from the counters, as samples that
// say what they are.
class SystemTime {
 public:
  // It keeps to the processes with this `cover`.
  explicit SystemTime(std::optional<SourceKind> cover) : cover_(cover) {}

  // What they have used so far is not to be written.
  void restart(Pipeline& pipeline);
  void restart(const RecordedProcess& process, Pipeline& pipeline);
  // All samples up to `time` are counted before the next write, as taken or as lost.
  void begin_batch(Nanos time, Nanos interval, uint64_t lost_samples);
  void start_thread(ProcessId process, ThreadId thread) { processes_[process].ledger.start_thread(thread); }
  void count_sample(ProcessId process, ThreadId thread) {
    processes_[process].ledger.count_sample(thread, interval_);
  }
  // It must still be in the table.
  void end_thread(const RecordedProcess& process, ThreadId thread, Nanos time);
  void forget(ProcessId process) { processes_.erase(process); }

  // Does nothing if it has just been called, unless that is `urgent`.
  void write(Pipeline& pipeline, bool urgent);
  void write(RecordedProcess& process, Pipeline& pipeline);

 private:
  struct EndedThread {
    RecordedThread thread;
    Nanos end;
  };

  struct Followed {
    SystemTimeLedger ledger;
    // Since the last write.
    std::vector<EndedThread> ended;
    // Its CPU clock at the last look.
    Nanos clock = 0;
  };

  std::optional<SourceKind> cover_;
  std::map<ProcessId, Followed> processes_;
  Nanos interval_ = 0;
  Nanos counted_until_ = 0;
  Nanos lost_ = 0;
  Nanos next_look_ = 0;
};

}  // namespace nfr::jfr
