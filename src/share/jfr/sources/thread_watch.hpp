#pragma once

#include <map>

#include "runtime/process/inspection.hpp"
#include "runtime/process/thread_probe.hpp"

namespace nfr::jfr {

// Finds those threads of one process that have run, without reading the counters of a thousand idle ones
// each time. `State` is what its user keeps for a thread.
template <typename State>
class ThreadWatch {
 public:
  struct Thread {
    ThreadId id = 0;
    std::unique_ptr<os::ThreadProbe> probe;
    os::ThreadActivity activity;
    Nanos last_moved = 0;
    bool is_gone = false;
    State state;
  };

  explicit ThreadWatch(ProcessId process) : process_(process) {}

  std::map<ThreadId, Thread>& threads() { return threads_; }

  // Null if the thread is gone, or the port cannot watch it.
  Thread* add(ThreadId id, Nanos now) {
    Result<std::unique_ptr<os::ThreadProbe>> probe = os::probe_thread(process_, id);
    const std::optional<os::ThreadActivity> activity = probe ? (*probe)->activity() : std::nullopt;
    if (!activity) return nullptr;
    return &(threads_[id] = Thread{id, std::move(*probe), *activity, now});
  }

  // False if it is gone.
  bool read(Thread& thread, Nanos now) {
    const std::optional<os::ThreadActivity> activity = thread.probe->activity();
    thread.is_gone = !activity;
    if (!activity) return false;
    if (*activity != thread.activity) thread.last_moved = now;
    unexplained_ -= activity->cpu - thread.activity.cpu;
    thread.activity = *activity;
    return true;
  }

  // Calls visit(thread, activity before) for each thread that has run lately, or is found to have.
  // A thread that has been idle for long is found within kSweepPeriod, and at once if it is the only change.
  template <typename Visit>
  void poll(Nanos now, bool sweep, Visit visit) {
    const Result<Nanos> clock = os::cpu_clock(process_);
    if (clock) unexplained_ += *clock - std::exchange(clock_, *clock);
    const auto read_and_visit = [&](Thread& thread, bool always) {
      const os::ThreadActivity before = thread.activity;
      if (read(thread, now) && (always || thread.activity != before)) visit(thread, before);
    };
    const auto is_recent = [&, few = threads_.size() <= kFewThreads](const Thread& thread) {
      return few || now - thread.last_moved < kRecent;
    };
    idle_.clear();
    for (auto& [id, thread] : threads_) {
      if (is_recent(thread)) {
        read_and_visit(thread, true);
      } else {
        idle_.push_back(&thread);
      }
    }
    // The clock was read first, so the threads that were read explain all that they have added to it.
    const bool is_due = (!clock || clock_ != clock_at_sweep_) && now - last_sweep_ >= kSweepPeriod;
    if (!sweep && !is_due && (unexplained_ <= 0 || now < next_sweep_)) return;
    for (Thread* thread : idle_) read_and_visit(*thread, false);
    unexplained_ = 0;
    clock_at_sweep_ = clock_;
    last_sweep_ = now;
    next_sweep_ = now + static_cast<Nanos>(idle_.size()) * kPausePerThread;
  }

 private:
  static constexpr size_t kFewThreads = 8;
  static constexpr Nanos kRecent = 200 * kMillisecond;
  static constexpr Nanos kSweepPeriod = 200 * kMillisecond;
  // Reading a thread's counters takes about a microsecond.
  static constexpr Nanos kPausePerThread = 50 * kMicrosecond;

  ProcessId process_;
  std::map<ThreadId, Thread> threads_;
  std::vector<Thread*> idle_;
  Nanos clock_ = 0;
  Nanos clock_at_sweep_ = 0;
  // The process's CPU time that no reading of a thread accounts for.
  Nanos unexplained_ = 0;
  Nanos last_sweep_ = 0;
  Nanos next_sweep_ = 0;
};

}  // namespace nfr::jfr
