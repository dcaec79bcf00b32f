#pragma once

#include <linux/perf_event.h>

#include "runtime/process/counter.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

// A perf event that takes the place of a sampler's timer.
struct PerfCounter {
  Counter counter;
  uint64_t period;

  // Fails, with the cause, if this user cannot sample it on this machine.
  Status check() const;
  void replace_timer(perf_event_attr& attributes) const;
};

}  // namespace nfr::os
