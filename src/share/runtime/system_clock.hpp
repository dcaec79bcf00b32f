#pragma once

#include "runtime/host/wait.hpp"

namespace nfr {

// The passing of time, as the recorder's logic sees it. Tests put in one that they move by hand.
class Clock {
 public:
  virtual ~Clock() = default;

  // On the scale of os::monotonic_time().
  virtual Nanos now() const = 0;
  // By the system's calendar, which may jump.
  virtual Nanos since_epoch() const = 0;
  // As WaitSet::wait().
  virtual void wait(os::WaitSet& waits) = 0;
};

// It has no state, so one serves all.
Clock& system_clock();

}  // namespace nfr
