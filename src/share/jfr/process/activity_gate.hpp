#pragma once

#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"

namespace nfr::jfr {

// Spares reading what cannot have changed, so that an idle process costs next to nothing.
class ActivityGate {
 public:
  // True if the process has run since this was last true, or that is long ago.
  bool is_outdated(ProcessId process) {
    // The system can take memory from a process that does not run.
    constexpr Nanos kMaxAge = 20 * kSecond;
    const Nanos cpu = os::cpu_clock(process).value_or(-1);
    const Nanos now = os::monotonic_time();
    if (cpu >= 0 && cpu == cpu_ && now - time_ < kMaxAge) return false;
    cpu_ = cpu;
    time_ = now;
    return true;
  }

 private:
  Nanos cpu_ = -1;
  Nanos time_ = 0;
};

}  // namespace nfr::jfr
