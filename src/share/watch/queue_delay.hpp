#pragma once

#include <algorithm>
#include <utility>

#include "runtime/process/inspection.hpp"
#include "runtime/process/thread_probe.hpp"

namespace nfr::watch {

// How long one thread waits for a processor. The scheduler counts a wait only when it is over, and that of a
// starved thread takes seconds. So a thread that is ready while its counters stand still is taken to wait,
// until the scheduler's own count replaces that.
class QueueDelay {
 public:
  // What is to be added to its delay for the time between two readings. A correction may be negative.
  Nanos advance(const os::ThreadActivity& before, const os::ThreadActivity& now, bool was_ready,
                Nanos elapsed) {
    unmoved_ = was_ready && now == before ? unmoved_ + elapsed : 0;
    const Nanos presumed = unmoved_ > kTwoLongTicks ? unmoved_ : 0;
    return std::max<Nanos>(now.queued - before.queued, 0) + presumed - std::exchange(presumed_, presumed);
  }

 private:
  // The counters of a thread on a processor move only with each tick of the kernel.
  static constexpr Nanos kTwoLongTicks = 20 * kMillisecond;

  Nanos unmoved_ = 0;
  Nanos presumed_ = 0;
};

}  // namespace nfr::watch
