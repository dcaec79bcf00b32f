#include "linux/sample_thinner.hpp"

#include <algorithm>

namespace nfr::os {

int SampleThinner::speed_for(Nanos interval, Nanos shortest_period) {
  // A tick takes up to 15 us from the thread.
  constexpr Nanos kShortestFastPeriod = kMillisecond;
  constexpr Nanos kMaxSpeed = 8;
  return static_cast<int>(
      std::clamp<Nanos>(interval / std::max(shortest_period, kShortestFastPeriod), 1, kMaxSpeed));
}

void SampleThinner::set_fast(bool is_fast, Nanos now) {
  is_fast_ = is_fast;
  fast_since_ = now;
}

bool SampleThinner::wants_fast(Nanos now) {
  // Switching visits every timer of every thread.
  constexpr Nanos kShortestFastTime = 500 * kMillisecond;
  // Threads that have ended foretell others, but only for a while.
  constexpr int64_t kEndedTimers = 10;
  fast_time_due_ =
      std::clamp<Nanos>(fast_time_due_, 0, (timers_ + kEndedTimers) * kIntervalsPerNewTimer * interval_);
  return fast_time_due_ > 0 || (is_fast_ && now - fast_since_ < kShortestFastTime);
}

// Each thread begins somewhere within the interval, so that a short one has its fair chance of a sample.
// Steps of the golden ratio spread those places more evenly than chance would.
SampleThinner::Thread& SampleThinner::thread_of(ThreadId id) {
  const auto [entry, is_new] = threads_.try_emplace(static_cast<uint64_t>(id));
  if (is_new) {
    last_phase_ =
        (last_phase_ + static_cast<Nanos>(0.6180339887 * static_cast<double>(interval_))) % interval_;
    entry.value().unsampled = last_phase_;
  }
  return entry.value();
}

bool SampleThinner::count_tick(ThreadId id, int cpu, bool is_fast) {
  if (is_fast != is_fast_) return false;
  if (fast_period_ == interval_) return true;
  Thread& thread = thread_of(id);
  const auto index = static_cast<size_t>(cpu);
  if (thread.has_ticked_on.size() <= index) thread.has_ticked_on.resize(index + 1);
  const bool is_first = !thread.has_ticked_on[index];
  if (is_first) {
    thread.has_ticked_on[index] = true;
    timers_++;
    fast_time_due_ += kIntervalsPerNewTimer * interval_;
  }
  fast_time_due_ -= is_fast ? fast_period_ : interval_;
  if (!is_fast) return true;

  // The first tick also stands for what the timer will hold in the end.
  thread.unsampled += is_first ? fast_period_ + fast_period_ / 2 : fast_period_;
  if (thread.unsampled < interval_) return false;
  thread.unsampled -= interval_;
  return true;
}

void SampleThinner::end_thread(ThreadId thread) {
  const auto found = threads_.find(static_cast<uint64_t>(thread));
  if (found == threads_.end()) return;
  const std::vector<bool>& timers = found->second.has_ticked_on;
  timers_ -= std::count(timers.begin(), timers.end(), true);
  threads_.erase(found);
}

}  // namespace nfr::os
