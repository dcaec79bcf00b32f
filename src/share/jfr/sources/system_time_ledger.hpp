#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtime/machine/cpu_performance.hpp"

namespace nfr::jfr {

// Works out how much system time the threads of one process are owed, where only user time is sampled.
// A thread's counters end with it, so the rest of its time is taken from those of the process.
class SystemTimeLedger {
 public:
  struct Reading {
    // Needed only if a thread has ended.
    std::optional<CpuTimes> process;
    std::map<ThreadId, CpuTimes> threads;
  };

  struct Sampling {
    Nanos interval = 0;
    int processors = 1;
    // The most user time of one thread whose samples were lost or are still on their way.
    Nanos uncounted = 0;
  };

  struct Dues {
    std::map<ThreadId, Nanos> living;
    // In the order of the calls of end_thread. Whole intervals, since nobody is left to carry a remainder.
    std::vector<Nanos> ended;
  };

  SystemTimeLedger() = default;
  // What has been used until then is not owed.
  explicit SystemTimeLedger(const Reading& start);

  void start_thread(ThreadId thread) { threads_.erase(thread); }
  void count_sample(ThreadId thread, Nanos weight);
  void end_thread(ThreadId thread);

  // What is owed since the last call. The caller must write it.
  Dues settle(const Reading& reading, const Sampling& sampling);

 private:
  struct Account {
    CpuTimes at_start;
    Nanos sampled = 0;
    Nanos paid = 0;
  };

  struct ThreadAccount : Account {
    Nanos sampled_when_settled = 0;
  };

  static Nanos owed(CpuTimes used, const Account& account, int64_t threads, const Sampling& sampling);
  std::vector<Nanos> share_among_ended(Nanos time, Nanos interval) const;

  Account process_;
  std::map<ThreadId, ThreadAccount> threads_;
  // For each thread that has ended since the last settlement, its samples since then.
  std::vector<Nanos> last_sampled_of_ended_;
  int64_t ever_ended_ = 0;
};

}  // namespace nfr::jfr
