#include "jfr/sources/run_queue_split.hpp"

#include <algorithm>

namespace nfr::jfr {

void RunQueueSplit::Mean::add(Nanos more_time, double more_count) {
  constexpr double kKept = 0.9;
  if (more_count <= 0) return;
  // No kind may come to look free, or it would never get a share again.
  time = kKept * time + std::max(static_cast<double>(more_time), more_count * kMicrosecond);
  count = kKept * count + more_count;
}

// A stay is counted when it ends, so it may be due to the last switch of an earlier step.
RunQueueSplit::Shares RunQueueSplit::split(const Step& step) {
  const uint64_t stops = std::min(stops_, step.switches.voluntary);
  stops_ -= stops;
  const uint64_t switches = step.switches.voluntary + step.switches.involuntary;
  auto wakeups = static_cast<double>(step.switches.voluntary - stops);
  auto preemptions = static_cast<double>(step.switches.involuntary + stops);
  const double earlier = last_was_voluntary_;
  if (switches > 0) last_was_voluntary_ = wakeups / static_cast<double>(switches);
  if (step.is_waiting) last_was_voluntary_ = 1;
  if (is_off_processor_) {
    wakeups += earlier;
    preemptions += 1 - earlier;
  }
  is_off_processor_ = step.is_waiting || switches + (is_off_processor_ ? 1 : 0) > step.turns;
  if (is_off_processor_) {
    wakeups = std::max(wakeups - last_was_voluntary_, 0.0);
    preemptions = std::max(preemptions - (1 - last_was_voluntary_), 0.0);
  }
  if (wakeups + preemptions <= 0) return split_unfinished(step.queued);

  // A woken thread usually gets a processor far sooner than a preempted one, so the counts alone would
  // mislead.
  const double expected = wakeups * woken_.value();
  const double share = expected / (expected + preemptions * preempted_.value());
  const auto woken = static_cast<Nanos>(share * static_cast<double>(step.queued));
  woken_.add(woken, wakeups);
  preempted_.add(step.queued - woken, preemptions);
  return {woken, static_cast<Nanos>(static_cast<double>(woken) / std::max(wakeups, 1.0)),
          step.queued - woken};
}

RunQueueSplit::Shares RunQueueSplit::split_unfinished(Nanos queued) const {
  const auto woken = static_cast<Nanos>(last_was_voluntary_ * static_cast<double>(queued));
  return {woken, woken, queued - woken};
}

}  // namespace nfr::jfr
