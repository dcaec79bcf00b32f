#pragma once

#include <algorithm>

#include "runtime/host/background.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"

namespace nfr::jfr {

// Spaces out work that grows with the tree, so that it takes a fixed share of a processor. It goes by CPU
// time, since on a busy machine any work may take long.
class Pace {
 public:
  // The work begins.
  Pace() = default;

  // How long to leave it, now that it has ended.
  Nanos pause(int pause_to_work, Nanos shortest, Nanos longest) const {
    return std::clamp((own_cpu() - start_) * pause_to_work, shortest, longest);
  }
  Nanos next_time(int pause_to_work, Nanos shortest, Nanos longest) const {
    return os::monotonic_time() + pause(pause_to_work, shortest, longest);
  }

 private:
  static Nanos own_cpu() { return os::cpu_clock(os::own_process_id()).value_or(0); }

  Nanos start_ = own_cpu();
};

}  // namespace nfr::jfr
