#pragma once

#include "jfr/sources/pipeline.hpp"
#include "jfr/sources/run_queue_split.hpp"
#include "runtime/process/thread_probe.hpp"

namespace nfr::jfr {

// Turns what is seen of one thread into nfr.WallClockSample events that add up to its lifetime.
//
// The scheduler's counters say exactly how long it ran, and how long it was in the run queue. The first is
// shared among its CPU samples. The second goes below those samples and the waits that it was woken from. The
// rest is shared among the waits that it was seen in.
class WallAccount {
 public:
  struct Wait {
    os::ThreadState state = os::ThreadState::kSleeping;
    os::ThreadWait where;
    StackId stack;
  };

  // What a look has found. The counters are what they have gained since the last.
  struct Look {
    os::ThreadActivity activity;
    os::ContextSwitches switches;
    // Empty if it is running or ready to.
    std::optional<Wait> wait;
    // It is part of a search.
    bool is_extra = false;
  };

  WallAccount(Pipeline& pipeline, Nanos period, SharedThreadLabel label, Nanos start)
      : pipeline_(pipeline), period_(period), label_(std::move(label)), accounted_until_(start) {}

  static std::string_view name_of(os::ThreadState state);

  void set_label(SharedThreadLabel label) { label_ = std::move(label); }
  Nanos accounted_until() const { return accounted_until_; }
  bool is_waiting() const { return wait_.has_value(); }
  // Time in the run queue after waits that no look has caught.
  Nanos woken_unseen() const { return woken_unseen_; }
  // That is so much that more looks are worth their cost.
  bool needs_search() const { return woken_unseen_ > 2 * period_; }

  void add_look(Look look, Nanos now);
  // A second look, a moment after the one that found its wait, has found that over.
  void note_end_of_wait(Nanos now);
  void add_cpu_sample(Nanos time, Nanos weight, const StackId& stack);
  void add_pauses(Pauses pauses);
  // It is still in the wait of the last look.
  void extend_wait(Nanos now);
  // A search has found its wait, and no regular look has so far.
  bool has_unconfirmed_wait() const { return wait_ && wait_->is_extra; }
  void confirm_wait() {
    if (wait_) wait_->is_extra = false;
  }
  // It has been in the run queue since the last look, which the counters will show only when it leaves.
  void extend_queue(Nanos now, os::ContextSwitches switches);

  // Time that has no stack yet is kept for a while, unless this is its last chance.
  void write(Nanos now, bool is_last_chance);
  // The thread has ended. `cpu` is what it has used since the last look, if that is known.
  void finish(Nanos end, std::optional<Nanos> cpu);

 private:
  struct CpuSample {
    Nanos time;
    Nanos weight;
    StackId stack;
  };

  struct SeenWait : Wait {
    Nanos first_seen = 0;
    Nanos last_seen = 0;
    // Only a search has seen it. That favours some waits, so it gets none of the time asleep.
    bool is_extra = false;
  };

  void add_queued(const RunQueueSplit::Shares& shares, Nanos now);
  void write_waited(Nanos now);
  void write_ran(Nanos now, bool is_last_chance);
  void write_woken_unseen(Nanos now, bool is_last_chance);
  void write_queued(Nanos end, Nanos length, const StackId& stack, const os::ThreadWait& where = {});
  void write_event(Nanos end, Nanos length, std::string_view state, const StackId& stack,
                   const os::ThreadWait& where = {});

  Pipeline& pipeline_;
  Nanos period_;
  SharedThreadLabel label_;
  Nanos accounted_until_;
  bool has_been_seen_ = false;
  // Where it was last seen, unless it was running.
  std::optional<SeenWait> wait_;
  // The last one of note_end_of_wait, and the last ones that were so short that others like them may have
  // passed between two looks.
  std::optional<SeenWait> ending_wait_;
  std::vector<SeenWait> short_waits_;
  RunQueueSplit split_;
  // What extend_queue has taken before the counters had it.
  Nanos queued_in_advance_ = 0;

  // Not yet written. The first two may be negative, since the counters lag.
  Nanos waited_ = 0;
  Nanos ran_ = 0;
  Nanos preempted_ = 0;
  Nanos woken_ = 0;
  Nanos woken_unseen_ = 0;
  std::vector<CpuSample> samples_;
};

}  // namespace nfr::jfr
