#pragma once

#include "runtime/agent/sample_origin.hpp"
#include "utilities/off_beat.hpp"

namespace nfr::jfr {

// Weighs the samples of a thread that has two timers. The recorder's gives the time in the program's own
// code, whatever its phase against the tick. The agent's measures all CPU time, so what is left over was
// spent in the system, and goes to the ticks that fell there.
class TickLedger {
 public:
  // Whole intervals.
  struct Weights {
    Nanos sample = 0;
    // System time that no tick has fallen into.
    Nanos stackless = 0;
  };

  explicit TickLedger(uint32_t seed) : beat_(seed) {}

  // When the recorder's timer does.
  void start(Nanos time);
  void stop(Nanos time) { stopped_ = time; }
  // `measured` is the CPU time that the agent's timer has counted since the last call.
  Weights weigh(SampleOrigin origin, Nanos time, Nanos measured, Nanos interval);

 private:
  Nanos weigh_timer(Nanos interval);

  Nanos started_ = kForever;
  Nanos stopped_ = kForever;
  // Measured, and not yet given to a sample.
  Nanos balance_ = 0;
  // The recorder's timer also counts time that a hypervisor has taken. So many of its samples are left out.
  Nanos excess_ = 0;
  OffBeat beat_;
};

}  // namespace nfr::jfr
