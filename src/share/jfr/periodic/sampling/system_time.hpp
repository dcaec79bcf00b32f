#pragma once

#include "jfr/periodic/sampling/sample_source.hpp"

namespace nfr::jfr {

// For a source that gets no samples in the system. It writes that time from each thread's counters, as
// samples that say what they are.
class SystemTime {
 public:
  // What the tree's threads have used so far is not to be written.
  void restart(const SampleSink& sink);
  void count_sample(ThreadId thread, Nanos weight) { threads_[thread].sampled += weight; }
  void forget(ThreadId thread) { threads_.erase(thread); }

  // Does nothing if it has just been called, unless that is `urgent`.
  void write(const SampleSink& sink, bool urgent);
  void write(RecordedProcess& process, const SampleSink& sink);

 private:
  struct Account {
    CpuTimes at_start;
    Nanos sampled = 0;
    Nanos written = 0;
  };

  std::map<ThreadId, Account> threads_;
  // By process, its CPU clock at the last look.
  std::map<ProcessId, Nanos> clocks_;
  Nanos next_look_ = 0;
};

}  // namespace nfr::jfr
