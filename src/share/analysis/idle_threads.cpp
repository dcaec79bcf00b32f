#include "analysis/idle_threads.hpp"

#include "analysis/measure.hpp"
#include "analysis/well_known.hpp"
#include "utilities/text.hpp"

namespace nfr::analysis {

Status IdleThreads::add(const consumer::Chunk& chunk) {
  constexpr size_t kMaxStateLength = 32;
  const ThreadNamer namer(chunk);
  StackStore::Reader reader(stacks_, chunk, {.shows_native = true});
  consumer::KeyMap<Times*> known;
  for_each_event_of(chunk, info_of(Measure::kWall).events, [&](const consumer::Datum& event) {
    const consumer::Datum thread = event[thread_field(*event.type())];
    Times*& times = known[thread.key().value_or(0)];
    if (times == nullptr) times = &threads_[namer.identify(thread).key()];
    const auto weight = static_cast<double>(std::max(
        {event["duration"].integer(), event["samples"].integer(), event["weight"].integer(), int64_t{1}}));
    times->all += weight;
    const std::string state = lowercase(event["state"].text(kMaxStateLength));
    if (state.ends_with("sleeping") || state.ends_with("parked") || state.ends_with("waiting"))
      times->asleep[reader.stack_of(event)] += weight;
  });
  return reader.status();
}

bool IdleThreads::waits_for_lock(StackId stack) const {
  return std::ranges::any_of(stacks_.frames_of(stack), [&](const Frame& frame) {
    const std::string& name = stacks_.functions[frame.function].name;
    return matches_any("*lll_lock_wait*,*pthread_mutex_*lock,*pthread_rwlock_*lock*,*::*_contended", name);
  });
}

std::set<ThreadIdentity::Key> IdleThreads::find() const {
  constexpr double kIdleShare = 0.98;
  std::set<ThreadIdentity::Key> idle;
  for (const auto& [thread, times] : threads_) {
    for (const auto& [stack, time] : times.asleep) {
      if (time >= kIdleShare * times.all && !waits_for_lock(stack)) idle.insert(thread);
    }
  }
  return idle;
}

}  // namespace nfr::analysis
