#include "jfr/sources/system_time_ledger.hpp"

#include <algorithm>

namespace nfr::jfr {

SystemTimeLedger::SystemTimeLedger(const Reading& start) : process_{start.process.value_or(CpuTimes{})} {
  for (const auto& [id, times] : start.threads) threads_[id].at_start = times;
}

void SystemTimeLedger::count_sample(ThreadId thread, Nanos weight) {
  process_.sampled += weight;
  threads_[thread].sampled += weight;
}

void SystemTimeLedger::end_thread(ThreadId thread) {
  const ThreadAccount& account = threads_[thread];
  last_sampled_of_ended_.push_back(account.sampled - account.sampled_when_settled);
  ever_ended_++;
  threads_.erase(thread);
}

SystemTimeLedger::Dues SystemTimeLedger::settle(const Reading& reading, const Sampling& sampling) {
  Dues dues;
  CpuTimes used_by_ended = reading.process.value_or(CpuTimes{}) - process_.at_start;
  Account of_ended = process_;
  for (const auto& [id, times] : reading.threads) {
    ThreadAccount& account = threads_[id];
    const CpuTimes used = times - account.at_start;
    used_by_ended = used_by_ended - used;
    of_ended.sampled -= account.sampled;
    of_ended.paid -= account.paid;
    account.sampled_when_settled = account.sampled;
    const Nanos due = owed(used, account, 1, sampling);
    if (due == 0) continue;
    dues.living[id] = due;
    account.paid += due;
    process_.paid += due;
  }
  const Nanos due = reading.process ? owed(used_by_ended, of_ended, ever_ended_, sampling) : 0;
  dues.ended = share_among_ended(due, sampling.interval);
  for (const Nanos share : dues.ended) process_.paid += share;
  last_sampled_of_ended_.clear();
  return dues;
}

// The sum of user and system time is exact, so what the samples leave of it was spent in the system, unless
// it may yet be sampled or was lost. The system's own split decides only about that part. It counts ticks,
// and can be a third too low on a busy machine.
Nanos SystemTimeLedger::owed(CpuTimes used, const Account& account, int64_t threads,
                             const Sampling& sampling) {
  const Nanos left = used.total() - account.sampled;
  // A thread has a timer on each processor, and each holds up to an interval.
  const Nanos doubtful = threads * sampling.processors * sampling.interval + sampling.uncounted;
  // Without samples, or with more left than the split can be wrong by, something keeps the samples away.
  const Nanos certain = account.sampled == 0 ? 0 : std::min(left - doubtful, used.system + used.system / 2);
  return std::max<Nanos>(std::max(std::min(used.system, left), certain) - account.paid, 0);
}

// In proportion to their samples, and one more for what their timers held. Rounding the running sum favours
// no place in the order.
std::vector<Nanos> SystemTimeLedger::share_among_ended(Nanos time, Nanos interval) const {
  int64_t all_weights = 0;
  for (const Nanos sampled : last_sampled_of_ended_) all_weights += sampled / interval + 1;
  std::vector<Nanos> shares;
  int64_t weights = 0;
  Nanos given = 0;
  for (const Nanos sampled : last_sampled_of_ended_) {
    weights += sampled / interval + 1;
    const Nanos until_here = (time / interval * weights + all_weights / 2) / all_weights * interval;
    shares.push_back(until_here - given);
    given = until_here;
  }
  return shares;
}

}  // namespace nfr::jfr
