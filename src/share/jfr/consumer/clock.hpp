#pragma once

#include <cmath>

#include "utilities/chunk_header.hpp"

namespace nfr::consumer {

// Stops at the ends of the range.
inline int64_t to_integer(double value) {
  if (std::isnan(value)) return 0;
  return value >= 0x1p63 ? INT64_MAX : value <= -0x1p63 ? INT64_MIN : static_cast<int64_t>(value);
}

// A file's numbers may be anything, so they wrap around.
constexpr int64_t wrapping_add(int64_t left, int64_t right) {
  return static_cast<int64_t>(static_cast<uint64_t>(left) + static_cast<uint64_t>(right));
}
constexpr int64_t wrapping_subtract(int64_t left, int64_t right) {
  return static_cast<int64_t>(static_cast<uint64_t>(left) - static_cast<uint64_t>(right));
}

// Turns a chunk's ticks into time. It rounds as the JDK does, so that both print the same nanosecond.
class Clock {
 public:
  Clock() = default;
  explicit Clock(const ChunkHeader& header)
      : start_(header.start_since_epoch),
        start_ticks_(header.start_ticks),
        ticks_per_second_(header.ticks_per_second > 0 ? header.ticks_per_second : kSecond),
        ticks_per_nano_(static_cast<double>(ticks_per_second_) / kSecond) {}

  int64_t ticks_per_second() const { return ticks_per_second_; }

  Nanos span(int64_t ticks) const { return to_integer(static_cast<double>(ticks) / ticks_per_nano_); }
  // Since the epoch.
  Nanos instant(int64_t ticks) const {
    return wrapping_add(start_, span(wrapping_subtract(ticks, start_ticks_)));
  }

  int64_t ticks_of_span(Nanos time) const {
    return to_integer(std::round(static_cast<double>(time) * ticks_per_nano_));
  }
  int64_t ticks_of_instant(Nanos time) const {
    return wrapping_add(start_ticks_, ticks_of_span(wrapping_subtract(time, start_)));
  }

 private:
  Nanos start_ = 0;
  int64_t start_ticks_ = 0;
  int64_t ticks_per_second_ = kSecond;
  double ticks_per_nano_ = 1;
};

}  // namespace nfr::consumer
