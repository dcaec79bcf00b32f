#include "jfr/sources/brief_child_ledger.hpp"

#include <algorithm>
#include <utility>

namespace nfr::jfr {

bool BriefChildLedger::add_run(const ChildRun& run, Nanos now) {
  constexpr size_t kMaxStreaks = 256;
  constexpr int kMostRunsNeeded = 1 << 20;
  if (streaks_.size() == kMaxStreaks && !streaks_.contains(run.kind)) return false;
  Streak& streak = streaks_[run.kind];
  if (run.is_eventful || run.cpu >= kLongRun) {
    // A program that is long now and then must not lose those runs. A first run may only have had cold
    // caches.
    if (std::exchange(streak.runs, 0) > 0)
      streak.runs_needed = std::min(8 * streak.runs_needed, kMostRunsNeeded);
    brief_kinds_.erase(run.kind);
    return false;
  }
  if (streak.runs == 0 || now - streak.start > streak.runs_needed * kMaxGap)
    streak = {0, streak.runs_needed, now};
  streak.cpu += run.cpu;
  if (++streak.runs < streak.runs_needed) return false;
  if (streak.cpu >= std::exchange(streak.runs, 0) * kBriefRun ||
      brief_kinds_.size() == BriefChildren::kMaxKinds)
    return false;
  streak.runs_needed = std::max(streak.runs_needed / 2, kRunsNeeded);
  if (brief_kinds_.empty()) {
    term_start_ = counting_since_ = now;
    left_out_ = 0;
  }
  return brief_kinds_.try_emplace(run.kind, run.program).second;
}

bool BriefChildLedger::add_left_out(uint32_t count, Nanos now) {
  constexpr Nanos kCountingTime = 4 * kMaxGap;
  left_out_ += count;
  if (brief_kinds_.empty() || now - counting_since_ < kCountingTime) return false;
  const bool has_dried_up = std::exchange(left_out_, 0) * kMaxGap < now - std::exchange(counting_since_, now);
  if (has_dried_up || now - term_start_ > kTerm) brief_kinds_.clear();
  return has_dried_up;
}

}  // namespace nfr::jfr
