#pragma once

#include "jfr/sources/pipeline.hpp"
#include "jfr/sources/tick_ledger.hpp"
#include "runtime/process/signal_timers.hpp"
#include "runtime/process/thread_probe.hpp"
#include "transport/ring_reader.hpp"

namespace nfr::jfr {

// The recorder's timers on the threads of one agent's process. The agent's own fire on the system's tick, and
// so misread work that is paced by the clock.
class OffTickTimers {
 public:
  // `timers` is null where there are none.
  OffTickTimers(os::SignalTimers* timers, RingReader& ring) : timers_(timers), ring_(ring) {}
  OffTickTimers(const OffTickTimers&) = delete;
  ~OffTickTimers() { stop_all(); }

  // Before a drain. The agent may be waiting for it.
  void obey_agent();
  // After a drain: starts those that are missing.
  void update(RecordedProcess& process, Nanos interval, Pipeline& pipeline);
  // Until the next update.
  void stop_all();
  void forget(ThreadId thread) { threads_.erase(thread); }

  TickLedger::Weights weigh(ThreadId thread, SampleOrigin origin, Nanos time, Nanos measured, Nanos interval);

 private:
  struct TimedThread {
    TickLedger ledger;
    std::unique_ptr<os::SignalTimer> timer;
    bool has_failed = false;
    // It gives up the processor so often that a timer would slow it down.
    bool is_restless = false;
    bool has_run = false;
    // At the last count.
    os::ThreadActivity activity;
  };

  TimedThread& entry_of(ThreadId thread);
  void start(RecordedProcess& process, ThreadId thread, Nanos interval);
  static void stop(TimedThread& thread);
  void count_turns(const RecordedProcess& process, Nanos now);
  void note_tick_only(RecordedProcess& process, Pipeline& pipeline);

  os::SignalTimers* timers_;
  RingReader& ring_;
  std::map<ThreadId, TimedThread> threads_;
  bool has_timers_ = false;
  // A thread may lack its timer, although the process's threads are as they were.
  bool has_news_ = true;
  uint64_t thread_changes_ = 0;
  Nanos last_count_ = 0;
  // The latest reason why a thread has none.
  std::string obstacle_;
  uint64_t samples_without_timer_ = 0;
  bool has_noted_ = false;
};

}  // namespace nfr::jfr
