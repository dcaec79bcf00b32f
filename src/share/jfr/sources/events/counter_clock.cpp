#include "jfr/sources/events/counter_clock.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/cpu/cycle_counter.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::jfr {

// The best of a few tries, since any one may be interrupted.
CounterClock::Pair CounterClock::read_both() {
  Pair best{};
  uint64_t narrowest = UINT64_MAX;
  for (int attempt = 0; attempt < 5; attempt++) {
    const uint64_t before = pd_cycle_counter();
    const Nanos time = os::monotonic_time();
    const uint64_t width = pd_cycle_counter() - before;
    if (width < narrowest) best = {before + width / 2, time};
    narrowest = std::min(narrowest, width);
  }
  return best;
}

CounterClock::CounterClock() : first_(read_both()), anchor_(first_) {
  constexpr Nanos kFirstBaseline = 200 * kMicrosecond;
  while (os::monotonic_time() < first_.time + kFirstBaseline) {
  }
  fit(read_both());
}

Nanos CounterClock::span_of(int64_t ticks) const {
  return static_cast<Nanos>(std::clamp(static_cast<double>(ticks) * nanos_per_tick_, -0x1p60, 0x1p60));
}

void CounterClock::fit(const Pair& now) {
  constexpr double kSlowest = 1000;
  constexpr double kFastest = 0.05;
  const double rate = static_cast<double>(now.time - first_.time) /
                      static_cast<double>(std::max<uint64_t>(now.ticks - first_.ticks, 1));
  // A machine that was suspended, or moved, has a step in its counter and no new rate.
  const bool has_stepped = anchor_.time != first_.time && std::abs(rate / nanos_per_tick_ - 1) > 0.01;
  if (!has_stepped) nanos_per_tick_ = std::clamp(rate, kFastest, kSlowest);
  if (has_stepped) first_ = now;
  anchor_ = now;
}

void CounterClock::adjust() {
  constexpr Nanos kMaxError = 5 * kMicrosecond;
  const Pair now = read_both();
  if (std::abs(time_of(now.ticks) - now.time) > kMaxError) fit(now);
}

}  // namespace nfr::jfr
