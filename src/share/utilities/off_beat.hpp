#pragma once

#include <cstdint>

#include "utilities/time.hpp"

namespace nfr {

// A timer whose period is exactly the sampling interval keeps step with work that is paced by the clock. So
// timers run a little faster, and this leaves out one thread's surplus samples. It stays within one sample of
// the true count, but keeps no rhythm either.
class OffBeat {
 public:
  static Nanos period_for(Nanos interval) {
    return static_cast<Nanos>(static_cast<double>(interval) * (1 - kSurplus));
  }

  explicit OffBeat(uint32_t seed) : phase_(seed * kGoldenStep) {}

  // For each expiry.
  bool is_sample() {
    surplus_ += kSurplus;
    if (surplus_ <= phase_ / 0x1p32) return true;
    surplus_ -= 1;
    phase_ += kGoldenStep;
    return false;
  }

 private:
  // Against a tenth of the interval, the period advances by the golden ratio.
  static constexpr double kSurplus = 0.0381966;
  static constexpr uint32_t kGoldenStep = 0x9e3779b9;

  // Where in the next whole surplus sample it is left out.
  uint32_t phase_;
  double surplus_ = 0;
};

}  // namespace nfr
