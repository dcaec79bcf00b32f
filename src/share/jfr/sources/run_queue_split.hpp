#pragma once

#include "runtime/process/thread_probe.hpp"

namespace nfr::jfr {

// The scheduler gives one sum for a thread's time in the run queue. This tells the time after it was woken,
// which belongs to the call that it slept in, from the time after it was preempted, which belongs to the code
// that it ran. It is exact where a step has switches of one kind only.
class RunQueueSplit {
 public:
  // What the counters have gained since the last step.
  struct Step {
    Nanos queued = 0;
    uint64_t turns = 0;
    os::ContextSwitches switches;
    // At the end of the step.
    bool is_waiting = false;
  };

  struct Shares {
    Nanos woken = 0;
    // The part of `woken` that is due to the first wake-up.
    Nanos first_woken = 0;
    Nanos preempted = 0;
  };

  // The system counts the recorder's stops as voluntary switches.
  void count_stops(uint64_t stops) { stops_ += stops; }
  Shares split(const Step& step);
  // For a stay in the queue that has not ended by the last step, so that the counters lack it.
  Shares split_unfinished(Nanos queued) const;

 private:
  // Of the recent stays of one kind.
  struct Mean {
    double time = 100 * kMicrosecond;
    double count = 1;

    double value() const { return time / count; }
    void add(Nanos more_time, double more_count);
  };

  uint64_t stops_ = 0;
  // Its last switch has not been followed by a turn yet.
  bool is_off_processor_ = false;
  // The chance that this switch was voluntary.
  double last_was_voluntary_ = 0;
  Mean woken_;
  Mean preempted_;
};

}  // namespace nfr::jfr
