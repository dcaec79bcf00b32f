#pragma once

#include <vector>

#include "runtime/ids.hpp"
#include "utilities/hash_map.hpp"
#include "utilities/time.hpp"

namespace nfr::os {

// Makes one sample an interval of a thread's CPU time, wherever that was spent.
//
// An inherited perf event is bound to a processor, so a thread has a timer on each. Every timer starts from
// zero, and what it has counted since it last fired is never sampled. That hides threads which are short or
// move about. While there are such, faster timers run too, and this picks the samples among their ticks.
class SampleThinner {
 public:
  // The fast timers tick `speed` times an interval. With 1 there are none.
  SampleThinner(Nanos interval, int speed) : interval_(interval), fast_period_(interval / speed) {}

  // The highest that is worth its cost, and whose period is no shorter than `shortest_period`.
  static int speed_for(Nanos interval, Nanos shortest_period);

  Nanos fast_period() const { return fast_period_; }
  // Whether the fast timers count at present. If so, the others do not.
  bool is_fast() const { return is_fast_; }
  void set_fast(bool is_fast, Nanos now);
  // By the threads and ticks so far. To be asked after each batch of them.
  bool wants_fast(Nanos now);

  // True if the tick is a sample.
  bool count_tick(ThreadId thread, int cpu, bool is_fast);
  void start_thread() { fast_time_due_ += kIntervalsPerNewTimer * interval_; }
  void end_thread(ThreadId thread);

 private:
  // A timer hides half an interval on average. So the fast ones run while that is 5% of all CPU time or more.
  static constexpr int kIntervalsPerNewTimer = 10;

  struct Thread {
    // What its ticks stand for and no sample does yet.
    Nanos unsampled = 0;
    std::vector<bool> has_ticked_on;
  };

  Thread& thread_of(ThreadId id);

  Nanos interval_;
  Nanos fast_period_;
  bool is_fast_ = false;
  Nanos fast_since_ = 0;
  // How much more CPU time, of any thread, is to be sampled by the fast timers.
  Nanos fast_time_due_ = 0;
  // Those of living threads that have ticked.
  int64_t timers_ = 0;
  Nanos last_phase_ = 0;
  HashMap<uint64_t, Thread> threads_;
};

}  // namespace nfr::os
