#include "jfr/sources/sample_balance.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace nfr::jfr {
namespace {

// A timer's samples can lag by some ticks, however short the interval.
constexpr Nanos kMinStep = 10 * kMillisecond;
// In steps.
constexpr Nanos kMinShortfall = 12;
constexpr Nanos kWindow = 100;
// One in so many samples has to be missing.
constexpr Nanos kTolerance = 8;

}  // namespace

Nanos SampleBalance::missing(Reading now, Nanos interval, size_t threads) {
  const Reading last = std::exchange(last_, now);
  silence_ = now.sampled == last.sampled ? silence_ + now.cpu - last.cpu : 0;
  const Nanos step = std::max(interval, kMinStep);
  const Nanos used = now.cpu - start_.cpu;
  const Nanos shortfall = used - (now.sampled - start_.sampled);
  // Each thread is somewhere within an interval.
  const Nanos chance =
      step * (kMinShortfall + static_cast<Nanos>(2 * std::sqrt(static_cast<double>(threads))));
  const bool is_behind = shortfall > used / kTolerance;
  const bool is_short = is_behind && shortfall >= chance;
  // The sample for a long system call comes only as that returns.
  const bool is_certain = std::exchange(was_short_, is_short) || silence_ >= chance;
  if (!is_behind && used >= kWindow * step) start_ = now;
  return is_short && is_certain ? shortfall : 0;
}

}  // namespace nfr::jfr
