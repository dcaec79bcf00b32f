#include "jfr/sources/wall_account.hpp"

#include <span>

namespace nfr::jfr {
namespace {

// Waiting that no look has caught belongs to the next wait that is seen, up to this many periods of it.
constexpr int kMaxUnseenPeriods = 16;
// How much time is kept back in the hope of a stack.
constexpr Nanos kMaxKeptRunning = 500 * kMillisecond;
constexpr Nanos kMaxKeptQueued = 4 * kSecond;
// Time in the run queue is gathered up to this part of a period, or it would double the number of events.
constexpr int kQueueEventsInPeriod = 10;
constexpr size_t kMaxShortWaits = 16;
// On a busy machine the recorder is late for a second look, which then says nothing.
constexpr Nanos kMaxMoment = 2 * kMillisecond;
constexpr std::string_view kQueueFrame = "[waiting for CPU]";

Nanos share_of(Nanos time, Nanos weight, Nanos all_weights) {
  return static_cast<Nanos>(static_cast<double>(time) * static_cast<double>(weight) /
                            static_cast<double>(all_weights));
}

bool is_same_wait(const WallAccount::Wait& first, const WallAccount::Wait& second) {
  return first.stack == second.stack && first.state == second.state &&
         first.where.channel == second.where.channel && first.where.system_call == second.where.system_call;
}

}  // namespace

std::string_view WallAccount::name_of(os::ThreadState state) {
  return state == os::ThreadState::kRunning    ? "running"
         : state == os::ThreadState::kDiskWait ? "disk wait"
         : state == os::ThreadState::kStopped  ? "stopped"
                                               : "sleeping";
}

void WallAccount::add_look(Look look, Nanos now) {
  has_been_seen_ = true;
  const Nanos elapsed = now - std::exchange(accounted_until_, now);
  const Nanos taken_from_queued = std::min(queued_in_advance_, look.activity.queued);
  const Nanos queued = look.activity.queued - taken_from_queued;
  const Nanos cpu = look.activity.cpu - (std::exchange(queued_in_advance_, 0) - taken_from_queued);
  ran_ += cpu;
  waited_ += elapsed - cpu - queued;
  // The counters also lack what a hypervisor has taken from a running thread.
  if (const Nanos excess = waited_ - kMaxUnseenPeriods * period_; !wait_ && !look.wait && excess > 0) {
    waited_ -= excess;
    ran_ += excess;
  }

  const bool is_same = wait_ && look.wait && is_same_wait(*wait_, *look.wait);
  const bool is_extra = look.is_extra && (!is_same || wait_->is_extra);
  if (!is_same) write_waited(now);
  if (wait_ && wait_->last_seen - wait_->first_seen < period_ / 2) {
    if (short_waits_.size() == kMaxShortWaits) short_waits_.erase(short_waits_.begin());
    short_waits_.push_back(*wait_);
  }
  add_queued(split_.split({queued, look.activity.turns, look.switches, look.wait.has_value()}), now);
  wait_.reset();
  if (look.wait) wait_ = SeenWait{std::move(*look.wait), now, now, is_extra};
}

void WallAccount::add_queued(const RunQueueSplit::Shares& shares, Nanos now) {
  preempted_ += shares.preempted;
  woken_unseen_ += shares.woken;
  if (!wait_) return;
  woken_unseen_ -= shares.first_woken;
  woken_ += shares.first_woken;
  if (woken_ >= period_ / kQueueEventsInPeriod)
    write_queued(now, std::exchange(woken_, 0), wait_->stack, wait_->where);
}

// A look is likelier to fall into a long wait, but as likely to fall just before the end of any. So such a
// wait is a fair sample of those that no look has caught.
void WallAccount::note_end_of_wait(Nanos now) {
  if (!wait_ || now - wait_->first_seen > kMaxMoment) return;
  ending_wait_ = wait_;
  if (woken_unseen_ > 0) write_queued(now, std::exchange(woken_unseen_, 0), wait_->stack, wait_->where);
}

void WallAccount::add_cpu_sample(Nanos time, Nanos weight, const StackId& stack) {
  if (!samples_.empty() && pipeline_.stacks.look_alike(*samples_.back().stack, *stack)) {
    samples_.back() = {time, samples_.back().weight + weight, stack};
  } else {
    samples_.push_back({time, weight, stack});
  }
}

// The counters show a pause as waiting, but it has made the running code take longer, and not the next wait.
void WallAccount::add_pauses(Pauses pauses) {
  waited_ -= pauses.length;
  ran_ += pauses.length;
  split_.count_stops(pauses.count);
}

void WallAccount::extend_wait(Nanos now) {
  waited_ += now - std::exchange(accounted_until_, now);
  if (wait_) wait_->last_seen = now;
}

void WallAccount::extend_queue(Nanos now, os::ContextSwitches switches) {
  const Nanos queued = now - std::exchange(accounted_until_, now);
  queued_in_advance_ += queued;
  split_.split({.switches = switches});
  add_queued(split_.split_unfinished(queued), now);
}

void WallAccount::write(Nanos now, bool is_last_chance) {
  write_waited(now);
  write_ran(now, is_last_chance);
  write_woken_unseen(now, is_last_chance);
}

void WallAccount::finish(Nanos end, std::optional<Nanos> cpu) {
  const Nanos rest = std::max<Nanos>(end - accounted_until_, 0);
  if (!cpu && has_been_seen_) cpu = wait_ ? 0 : rest;
  if (!cpu) {
    cpu = 0;
    for (const CpuSample& sample : samples_) *cpu += sample.weight;
  }
  const Nanos ran = std::clamp<Nanos>(*cpu, 0, rest);
  ran_ += ran;
  waited_ += rest - ran;
  accounted_until_ += rest;
  if (!wait_ && !short_waits_.empty()) wait_ = short_waits_.back();
  confirm_wait();
  write(accounted_until_, true);
  if (waited_ > 0)
    write_event(accounted_until_, waited_, "unknown", pipeline_.resolver.placeholder("[unsampled]"));
}

void WallAccount::write_waited(Nanos now) {
  if (wait_ && !wait_->is_extra && waited_ > 0)
    write_event(now, std::exchange(waited_, 0), name_of(wait_->state), wait_->stack, wait_->where);
}

// Without a CPU sample the time is kept for the next, as long as the chunk lasts.
void WallAccount::write_ran(Nanos now, bool is_last_chance) {
  const std::string_view running = name_of(os::ThreadState::kRunning);
  const Nanos least_queued = period_ / kQueueEventsInPeriod;
  if (samples_.empty()) {
    const bool gives_up = is_last_chance || ran_ > kMaxKeptRunning;
    if (gives_up && ran_ > 0)
      write_event(now, std::exchange(ran_, 0), running, pipeline_.resolver.placeholder("[running]"));
    if (preempted_ > (gives_up ? least_queued : kMaxKeptQueued))
      write_queued(now, std::exchange(preempted_, 0), nullptr);
    return;
  }
  Nanos weight = 0;
  for (const CpuSample& sample : samples_) weight += sample.weight;
  Nanos queued = 0;
  for (const CpuSample& sample : samples_) {
    const Nanos length = std::max<Nanos>(share_of(ran_, sample.weight, weight), 0);
    queued += share_of(preempted_ - queued, sample.weight, weight);
    weight -= sample.weight;
    ran_ -= length;
    if (length > 0) write_event(sample.time, length, running, sample.stack);
    if (queued < least_queued) continue;
    preempted_ -= queued;
    write_queued(sample.time - length, std::exchange(queued, 0), sample.stack);
  }
  samples_.clear();
}

void WallAccount::write_woken_unseen(Nanos now, bool is_last_chance) {
  const auto is_stale = [&](const SeenWait& wait) { return now - wait.last_seen > kMaxKeptQueued; };
  std::erase_if(short_waits_, is_stale);
  if (ending_wait_ && is_stale(*ending_wait_)) ending_wait_.reset();
  const std::span<const SeenWait> waits =
      ending_wait_ ? std::span(&*ending_wait_, 1) : std::span(short_waits_);
  const bool may_find_better =
      waits.empty() ? woken_unseen_ < kMaxKeptQueued : needs_search() && woken_unseen_ < kMaxKeptRunning;
  const Nanos least = period_ / kQueueEventsInPeriod;
  if (woken_unseen_ < least || (may_find_better && !is_last_chance)) return;
  if (waits.empty()) return write_queued(now, std::exchange(woken_unseen_, 0), nullptr);
  for (Nanos left = std::min(std::ssize(waits), static_cast<ptrdiff_t>(woken_unseen_ / least)); left > 0;
       left--) {
    const SeenWait& wait = waits[waits.size() - static_cast<size_t>(left)];
    const Nanos share = woken_unseen_ / left;
    woken_unseen_ -= share;
    write_queued(now - woken_unseen_, share, wait.stack, wait.where);
  }
}

// Without a stack, the frame stands alone.
void WallAccount::write_queued(Nanos end, Nanos length, const StackId& stack, const os::ThreadWait& where) {
  write_event(end, length, "runnable",
              stack != nullptr ? pipeline_.stack_table.with_leaf(*stack, kQueueFrame)
                               : pipeline_.resolver.placeholder(kQueueFrame),
              {where.system_call});
}

void WallAccount::write_event(Nanos end, Nanos length, std::string_view state, const StackId& stack,
                              const os::ThreadWait& where) {
  // A thread can end between two chunks.
  if (!pipeline_.settings[TypeId::kWallClockSample].enabled) return;
  pipeline_.stacks.with_keys(stack, LeafPlace::kInEvent,
                             [&writer = pipeline_.writer, label = label_, end, length, state, where](
                                 const Stack&, const StackKeys& keys) {
                               const auto symbol = [&](std::string_view text) {
                                 return text.empty() ? PoolKey::kNull : writer.constants().symbol(text);
                               };
                               writer.write(end - length,
                                            events::WallClockSample{length, label->key(writer), keys.stack,
                                                                    symbol(state), symbol(where.system_call),
                                                                    symbol(where.channel), keys.leaf_place});
                             });
}

}  // namespace nfr::jfr
