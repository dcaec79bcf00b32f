#pragma once

#include <algorithm>
#include <cstdint>

#include "utilities/time.hpp"

namespace nfr::jfr {

// A processor's timer runs on while the host of a virtual machine has taken the processor away, but that time
// is nobody's CPU time. This leaves out, evenly, the samples that go beyond what the scheduler has counted.
class SampleQuota {
 public:
  SampleQuota(Nanos interval, Nanos cpu_used) : interval_(interval), cpu_used_(cpu_used) {}

  // `cpu_used` is a running total, read after these samples were taken.
  void begin_batch(int64_t samples, Nanos cpu_used) {
    // The timers fire up to an interval late each, so some credit has to keep.
    credit_ = std::min(credit_, std::max(kSecond, 64 * interval_)) + cpu_used - cpu_used_;
    cpu_used_ = cpu_used;
    offered_ = samples;
    allowed_ = std::clamp<int64_t>((credit_ + interval_ / 2) / interval_, 0, samples);
    credit_ -= allowed_ * interval_;
    progress_ = samples / 2;
  }

  // For each sample of the batch.
  bool admits_next() {
    progress_ += allowed_;
    if (progress_ < offered_) return false;
    progress_ -= offered_;
    return true;
  }

 private:
  Nanos interval_;
  Nanos cpu_used_;
  Nanos credit_ = 0;
  int64_t offered_ = 0;
  int64_t allowed_ = 0;
  int64_t progress_ = 0;
};

}  // namespace nfr::jfr
