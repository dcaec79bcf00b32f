#include "jfr/sources/tick_ledger.hpp"

#include <algorithm>

namespace nfr::jfr {
namespace {

constexpr Nanos kUsualTick = 4 * kMillisecond;
// How far the two timers' counts may part by chance, in intervals or ticks.
constexpr Nanos kSlack = 8;

Nanos whole_intervals(Nanos time, Nanos interval) { return std::max<Nanos>(time, 0) / interval * interval; }

}  // namespace

void TickLedger::start(Nanos time) {
  started_ = time;
  stopped_ = kForever;
}

Nanos TickLedger::weigh_timer(Nanos interval) {
  const Nanos period = OffBeat::period_for(interval);
  balance_ -= period;
  if (excess_ < period) return beat_.is_sample() ? interval : 0;
  excess_ -= period;
  return 0;
}

TickLedger::Weights TickLedger::weigh(SampleOrigin origin, Nanos time, Nanos measured, Nanos interval) {
  balance_ += measured;
  const Nanos slack = kSlack * std::max(interval, kUsualTick);
  Weights weights;
  if (origin == SampleOrigin::kRecorderTimer) {
    if (started_ != kForever) weights.sample = weigh_timer(interval);
  } else {
    Nanos due = 0;
    if (time < started_ || time > stopped_ || origin == SampleOrigin::kTickAtFault) {
      due = balance_;
    } else if (origin == SampleOrigin::kTickInCall) {
      // It is certain, so it may run ahead of the balance, and leaves none for a fault that was not one.
      due = std::clamp(measured, balance_ - slack / 2, balance_ + slack);
    }
    weights.sample = whole_intervals(due, interval);
    balance_ -= weights.sample;
  }
  if (measured == 0) return weights;
  weights.stackless = whole_intervals(balance_ - slack, interval);
  balance_ -= weights.stackless;
  if (const Nanos overdraft = -balance_ - slack - 2 * interval; overdraft > 0) {
    excess_ = std::min(excess_ + overdraft, slack);
    balance_ += overdraft;
  }
  return weights;
}

}  // namespace nfr::jfr
