#pragma once

#include "utilities/time.hpp"

namespace nfr::jfr {

// Turns readings of pd_cycle_counter() into monotonic time.
class CounterClock {
 public:
  // Takes a fraction of a millisecond, to measure the rate.
  CounterClock();

  // Call it often. It seldom changes the line that it goes by, since a change can swap two close readings.
  void adjust();

  Nanos time_of(uint64_t ticks) const {
    return anchor_.time + span_of(static_cast<int64_t>(ticks - anchor_.ticks));
  }
  uint32_t ticks_per_millisecond() const { return static_cast<uint32_t>(kMillisecond / nanos_per_tick_); }

 private:
  struct Pair {
    uint64_t ticks;
    Nanos time;
  };

  static Pair read_both();
  Nanos span_of(int64_t ticks) const;
  void fit(const Pair& now);

  Pair first_;
  Pair anchor_;
  double nanos_per_tick_ = 1;
};

}  // namespace nfr::jfr
