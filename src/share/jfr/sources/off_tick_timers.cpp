#include "jfr/sources/off_tick_timers.hpp"

#include "runtime/machine/clock.hpp"

namespace nfr::jfr {
namespace {

// Most processes of a build or a script end sooner, and would only pay for a timer.
constexpr Nanos kMinAgeForTimer = 20 * kMillisecond;
// A thread that wakes by the clock may never meet a tick, so the first ones get a timer unasked. Any further
// thread gets one with its first sample.
constexpr size_t kMaxUnaskedTimers = 64;
// A timer adds about a microsecond to each turn on a processor. Threads whose turns are this short do
// without, if together they take more than this many a second.
constexpr Nanos kShortTurn = 100 * kMicrosecond;
constexpr Nanos kMaxShortTurns = 5000;
constexpr Nanos kMinCountPeriod = 100 * kMillisecond;
// Fewer cannot mislead anyone.
constexpr uint64_t kMinSamplesToNote = 20;

}  // namespace

void OffTickTimers::obey_agent() {
  if (has_timers_ && !ring_.welcomes_timers()) stop_all();
}

void OffTickTimers::stop(TimedThread& thread) {
  if (std::exchange(thread.timer, nullptr) != nullptr) thread.ledger.stop(os::monotonic_time());
}

void OffTickTimers::stop_all() {
  if (!std::exchange(has_timers_, false)) return;
  for (auto& [id, thread] : threads_) stop(thread);
  ring_.end_timers();
  has_news_ = true;
}

OffTickTimers::TimedThread& OffTickTimers::entry_of(ThreadId thread) {
  if (const auto known = threads_.find(thread); known != threads_.end()) return known->second;
  has_news_ = true;
  return threads_.emplace(thread, TimedThread{TickLedger(static_cast<uint32_t>(thread))}).first->second;
}

void OffTickTimers::update(RecordedProcess& process, Nanos interval, Pipeline& pipeline) {
  if (timers_ == nullptr || interval == 0) return;
  note_tick_only(process, pipeline);
  if (!ring_.welcomes_timers()) return;
  const Nanos now = os::monotonic_time();
  if (last_count_ == 0) last_count_ = process.program_started;
  if (now - last_count_ >= std::clamp((now - process.program_started) / 2, kMinCountPeriod, kSecond))
    count_turns(process, now);
  if (std::exchange(thread_changes_, process.thread_changes) == process.thread_changes && !has_news_) return;
  bool any_is_young = false;
  for (const auto& [id, thread] : process.threads) {
    if (!threads_.contains(id) && threads_.size() >= kMaxUnaskedTimers) continue;
    if (now - thread.started >= kMinAgeForTimer) {
      start(process, id, interval);
    } else {
      any_is_young = true;
    }
  }
  has_news_ = any_is_young;
}

void OffTickTimers::start(RecordedProcess& process, ThreadId id, Nanos interval) {
  TimedThread& thread = entry_of(id);
  if (thread.timer != nullptr || thread.has_failed || thread.is_restless) return;
  // Announced first, so that an agent which has just changed its mind either waits or has been heard.
  has_timers_ = true;
  if (!ring_.begin_timers(timers_->tag())) return stop_all();
  auto started = timers_->start(process.id, id, OffBeat::period_for(interval));
  if (!started) {
    thread.has_failed = true;
    obstacle_ = "a perf timer cannot be put on it: " + started.error().message;
    return;
  }
  thread.timer = std::move(*started);
  thread.ledger.start(os::monotonic_time());
}

void OffTickTimers::count_turns(const RecordedProcess& process, Nanos now) {
  std::vector<TimedThread*> brief;
  Nanos short_turns = 0;
  for (auto& [id, thread] : threads_) {
    if (!std::exchange(thread.has_run, false)) continue;
    const auto probe = os::probe_thread(process.id, id);
    const std::optional<os::ThreadActivity> activity = probe ? (*probe)->activity() : std::nullopt;
    if (!activity) continue;
    const os::ThreadActivity before = std::exchange(thread.activity, *activity);
    const auto turns = static_cast<Nanos>(activity->turns - before.turns);
    has_news_ = std::exchange(thread.is_restless, false) || has_news_;
    if (activity->cpu - before.cpu >= turns * kShortTurn) continue;
    brief.push_back(&thread);
    short_turns += turns;
  }
  if (short_turns * kSecond <= kMaxShortTurns * (now - std::exchange(last_count_, now))) return;
  obstacle_ = "its threads switch so often that a perf timer would slow them down";
  for (TimedThread* thread : brief) {
    thread->is_restless = true;
    stop(*thread);
  }
}

void OffTickTimers::note_tick_only(RecordedProcess& process, Pipeline& pipeline) {
  if (samples_without_timer_ < kMinSamplesToNote || std::exchange(has_noted_, true)) return;
  const std::string cause =
      ring_.welcomes_timers() ? obstacle_ : "it has used or blocked SIGURG, or has confined itself";
  pipeline.source_changes.write(process, SourceKind::kAgent, on_tick_because(cause));
}

TickLedger::Weights OffTickTimers::weigh(ThreadId id, SampleOrigin origin, Nanos time, Nanos measured,
                                         Nanos interval) {
  if (timers_ == nullptr) return {measured};
  TimedThread& thread = entry_of(id);
  thread.has_run = true;
  if (thread.has_failed || thread.is_restless || !ring_.welcomes_timers()) samples_without_timer_++;
  return thread.ledger.weigh(origin, time, measured, interval);
}

}  // namespace nfr::jfr
