#pragma once

#include <cstddef>

#include "utilities/time.hpp"

namespace nfr::jfr {

// Tells when a process's CPU time and its samples have parted.
class SampleBalance {
 public:
  // Running totals. The CPU time must have been read before the samples were collected.
  struct Reading {
    Nanos cpu = 0;
    Nanos sampled = 0;
  };

  SampleBalance() = default;
  explicit SampleBalance(Reading start) : start_(start), last_(start) {}

  // The CPU time that has had no samples, if that is more than chance or a late sample explains. Otherwise 0.
  Nanos missing(Reading now, Nanos interval, size_t threads);
  // How much CPU time it has used since its last sample.
  Nanos silence() const { return silence_; }

 private:
  Reading start_;
  Reading last_;
  Nanos silence_ = 0;
  bool was_short_ = false;
};

}  // namespace nfr::jfr
