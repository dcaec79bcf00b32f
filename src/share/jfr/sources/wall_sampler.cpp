#include "jfr/sources/wall_sampler.hpp"

#include "runtime/machine/clock.hpp"
#include "runtime/process/access.hpp"
#include "runtime/process/process_memory.hpp"
#include "runtime/process/thread_probe.hpp"

namespace nfr::jfr {
namespace {

using os::ThreadState;

// A wait that goes on is written in pieces, so that a dump or a crash lacks little of it.
constexpr Nanos kWritePeriod = kSecond;
// The system gives no stack of a thread in the run queue. So one that is there for long, after waits that are
// too short to be seen, is looked at more often until it is caught in one.
constexpr Nanos kExtraLookPeriod = 400 * kMicrosecond;
// Beyond these there is one such look a period.
constexpr int kSearchesInBurst = 500;
// A thread whose counters stand still for so long has no processor. On one without a tick they move only once
// a second, so the first is for the end of a chunk alone.
constexpr Nanos kLikelyStarved = 100 * kMillisecond;
constexpr Nanos kSurelyStarved = 1500 * kMillisecond;

// The clock's low bits vary a period, which could otherwise fall into step with the program's own.
Nanos scattered(Nanos period, Nanos now) {
  return period / 2 +
         static_cast<Nanos>(MixingHash()(static_cast<uint64_t>(now)) % static_cast<size_t>(period));
}

}  // namespace

WallSampler::~WallSampler() {
  pipeline_.samples.set_observer(nullptr);
  pipeline_.processes.remove_listener(*this);
}

void WallSampler::configure(const Settings& wanted, Pipeline&) {
  if (wanted.wall_period() == period_) return;
  // Such a port cannot tell a thread that waits from one that lacks a processor.
  if (os::inspection_access(std::nullopt).level == os::Access::Level::kNotImplemented) return;
  period_ = wanted.wall_period();
  started_ = last_write_ = next_poll_ = os::monotonic_time();
  searches_paid_until_ = started_ - kSearchesInBurst * period_;
  next_search_ = kForever;
  watched_.clear();
  pipeline_.samples.set_observer(period_ != 0 ? this : nullptr);
}

void WallSampler::add_waits(os::WaitSet& waits) const {
  if (period_ != 0) waits.wake_by(std::min(next_poll_, next_search_));
}

void WallSampler::finish_chunk(Pipeline&) {
  if (period_ != 0) write(os::monotonic_time(), true);
}

void WallSampler::collect(Pipeline&, bool) {
  const Nanos now = os::monotonic_time();
  if (period_ == 0 || now < std::min(next_poll_, next_search_)) return;
  if (now < next_poll_) {
    search(now);
  } else {
    if (now - last_write_ >= kWritePeriod) {
      write(now, false);
    } else {
      look(now, false);
    }
    next_poll_ = std::max(now + scattered(period_, now), 2 * os::monotonic_time() - now);
  }
  next_search_ = sought_.woken_unseen == 0 ? kForever
                 : sought_.is_waiting
                     ? now + kExtraLookPeriod
                     : std::max(now + scattered(kExtraLookPeriod, now), searches_paid_until_ + period_);
}

WallSampler::Watched& WallSampler::watched_of(const RecordedProcess& process) {
  if (const auto old = watched_.find(process.id); old != watched_.end()) {
    if (old->second.order == process.order) return old->second;
    watched_.erase(old);
  }
  return watched_.try_emplace(process.id, Watched{Watch(process.id), RemoteChains(process.id), process.order})
      .first->second;
}

WallAccount& WallSampler::account_of(const RecordedProcess& process, const RecordedThread& thread) {
  Watched& watched = watched_of(process);
  // Without a start, it is counted from its first sample or from now.
  const Nanos known = thread.started != 0 ? thread.started : thread.last_sample;
  const Nanos start = std::max({known != 0 ? known : os::monotonic_time(), started_,
                                thread.id == process.id ? watched.handover.time : 0});
  return watched.accounts.try_emplace(thread.id, pipeline_, period_, thread.label, start).first->second;
}

WallAccount* WallSampler::find_account(ProcessId process_id, ThreadId thread_id) {
  const RecordedProcess* process = pipeline_.processes.find(process_id);
  if (process == nullptr) return nullptr;
  const auto thread = process->threads.find(thread_id);
  return thread != process->threads.end() ? &account_of(*process, thread->second) : nullptr;
}

void WallSampler::look(Nanos now, bool sweep) {
  std::erase_if(watched_, [&](const auto& entry) { return !pipeline_.processes.contains(entry.first); });
  sought_ = {};
  for (auto& [id, recorded] : pipeline_.processes.all()) {
    RecordedProcess& process = recorded;
    Watched& watched = watched_of(process);
    if (std::exchange(watched.thread_changes, process.thread_changes) != process.thread_changes)
      add_threads(process, watched, now);
    watched.watch.poll(now, sweep, [&](Watch::Thread& thread, const os::ThreadActivity& before) {
      observe(process, thread, before, now);
    });
  }
}

void WallSampler::search(Nanos now) {
  const auto sought = std::exchange(sought_, {});
  if (!sought.is_waiting)
    searches_paid_until_ = std::max(searches_paid_until_, now - kSearchesInBurst * period_) + period_;
  RecordedProcess* process = pipeline_.processes.find(sought.process);
  if (process == nullptr) return;
  Watch& watch = watched_of(*process).watch;
  const auto thread = watch.threads().find(sought.thread);
  if (thread == watch.threads().end()) return;
  const os::ThreadActivity before = thread->second.activity;
  if (!watch.read(thread->second, now)) return;
  if (sought.is_waiting &&
      (thread->second.activity != before || thread->second.probe->state() == ThreadState::kRunning))
    thread->second.state.account->note_end_of_wait(now);
  observe(*process, thread->second, before, now, true);
}

void WallSampler::add_threads(RecordedProcess& process, Watched& watched, Nanos now) {
  bool has_refreshed = false;
  for (auto& [id, recorded] : process.threads) {
    WallAccount& account = account_of(process, recorded);
    // It may have been renamed.
    account.set_label(recorded.label);
    Watch::Thread* thread = watched.watch.threads().contains(id) ? nullptr : watched.watch.add(id, now);
    if (thread == nullptr) continue;
    thread->probe->follow_waits();
    if (!std::exchange(has_refreshed, true)) process.address_space.refresh(process.id, pipeline_.modules);
    thread->state.account = &account;
    os::ThreadActivity before = thread->activity;
    if (recorded.started > started_) {
      // Its counters say what it has done since its start, but that is no more than it has lived.
      const os::ThreadActivity first = id == process.id ? watched.handover.activity : os::ThreadActivity{};
      const Nanos lived = std::max<Nanos>(now - account.accounted_until(), 0);
      const Nanos cpu = std::clamp<Nanos>(before.cpu - first.cpu, 0, lived);
      before = {before.cpu - cpu,
                before.queued - std::clamp<Nanos>(before.queued - first.queued, 0, lived - cpu)};
      thread->state.switches.emplace();
    }
    observe(process, *thread, before, std::max(now, account.accounted_until()));
  }
}

void WallSampler::observe(RecordedProcess& process, Watch::Thread& thread, const os::ThreadActivity& before,
                          Nanos now, bool is_extra) {
  WallAccount& account = *thread.state.account;
  const bool has_moved = thread.activity != before;
  if (account.is_waiting() && !has_moved) {
    // The counters stand just as still once it has been woken.
    const bool is_confirmed =
        !is_extra && account.has_unconfirmed_wait() && thread.probe->state() != ThreadState::kRunning;
    if (is_confirmed) account.confirm_wait();
    return account.extend_wait(now);
  }
  WallAccount::Look look{{thread.activity.cpu - before.cpu, thread.activity.queued - before.queued,
                          thread.activity.turns - before.turns}};
  look.wait = read_wait(process, thread, now);
  look.is_extra = is_extra;
  // Otherwise it is in the run queue, or has run for less than a tick. The counters will tell.
  if (has_moved || look.wait) {
    if (look.activity.turns > 0 || look.wait) look.switches = read_new_switches(thread);
    account.add_look(std::move(look), now);
  }
  if (account.needs_search() && account.woken_unseen() > sought_.woken_unseen)
    sought_ = {process.id, thread.id, account.woken_unseen(), account.is_waiting()};
}

os::ContextSwitches WallSampler::read_new_switches(Watch::Thread& thread) {
  const std::optional<os::ContextSwitches> switches = thread.probe->switches();
  if (!switches) return {};
  const os::ContextSwitches before = std::exchange(thread.state.switches, switches).value_or(*switches);
  // A thread that runs another program takes over the first one's id, but not its counts.
  if (switches->voluntary < before.voluntary || switches->involuntary < before.involuntary) return {};
  return {switches->voluntary - before.voluntary, switches->involuntary - before.involuntary};
}

// Empty if it is running, or has moved meanwhile, so that the stack may be torn.
std::optional<WallAccount::Wait> WallSampler::read_wait(RecordedProcess& process, Watch::Thread& thread,
                                                        Nanos now) {
  WallAccount::Wait wait{thread.probe->state()};
  if (wait.state == ThreadState::kRunning || wait.state == ThreadState::kEnded) return std::nullopt;
  wait.where = thread.probe->wait();
  StackSample sample{{wait.where.pc}, wait.where.stack_pointer};
  Chain chain;
  if (wait.where.pc != 0) {
    sample.top.registers[kCpuAbi.stack_pointer] = sample.stack_address;
    const Frame* registers = thread.probe->registers();
    RemoteChains& chains = watched_of(process).chains;
    sample = process.address_space.stack_extents()->copy(process.id, thread.id,
                                                         registers != nullptr ? *registers : sample.top,
                                                         chains.gap_of(thread.id), stack_);
    sample.only_pc_and_sp = registers == nullptr;
    chain = chains.read(pipeline_.resolver.interpreters().of(process).loaded, thread.id, sample);
  }
  if (thread.probe->activity() != thread.activity) return std::nullopt;
  // The system reports a thread as running from the moment that it is woken.
  if (wait.where.pc == 0 && thread.probe->state() != wait.state) return std::nullopt;
  if (wait.where.pc != 0) {
    wait.stack = pipeline_.resolver.resolve({.process = process,
                                             .thread = thread.id,
                                             .time = now,
                                             .stack = sample,
                                             .chain = &chain,
                                             .is_waiting = true});
  } else {
    const std::string_view label =
        wait.where.channel.empty() ? WallAccount::name_of(wait.state) : wait.where.channel;
    wait.stack = pipeline_.resolver.placeholder("[" + std::string(label) + "]");
  }
  return wait;
}

void WallSampler::on_pause(ProcessId process, ThreadId thread, Pauses pauses) {
  if (WallAccount* account = find_account(process, thread)) account->add_pauses(pauses);
}

void WallSampler::on_cpu_sample(ProcessId process, ThreadId thread, Nanos time, Nanos weight,
                                const StackId& stack) {
  if (WallAccount* account = find_account(process, thread)) account->add_cpu_sample(time, weight, stack);
}

void WallSampler::on_thread_end(RecordedProcess& process, RecordedThread& thread,
                                std::optional<CpuTimes> times, Nanos time) {
  if (period_ == 0) return;
  Watched& watched = watched_of(process);
  WallAccount& account = account_of(process, thread);
  const auto probed = watched.watch.threads().find(thread.id);
  os::ThreadActivity seen = thread.id == process.id ? watched.handover.activity : os::ThreadActivity{};
  if (probed != watched.watch.threads().end()) seen = probed->second.activity;
  account.set_label(thread.label);
  account.finish(time, times ? std::optional(times->total() - seen.cpu) : std::nullopt);
  if (thread.id == process.id) watched.handover = {account.accounted_until(), seen};
  watched.watch.threads().erase(thread.id);
  watched.accounts.erase(thread.id);
}

void WallSampler::write(Nanos now, bool ends_chunk) {
  look(now, true);
  last_write_ = now;
  for (auto& [id, watched] : watched_) {
    for (auto& [thread_id, thread] : watched.watch.threads()) {
      // The source has yet to say when it ended.
      if (thread.is_gone) continue;
      WallAccount& account = *thread.state.account;
      if (account.is_waiting()) {
        account.extend_wait(now);
      } else if (now - account.accounted_until() > (ends_chunk ? kLikelyStarved : kSurelyStarved) &&
                 thread.probe->state() == ThreadState::kRunning) {
        account.extend_queue(now, read_new_switches(thread));
      }
      account.write(now, ends_chunk);
    }
  }
}

}  // namespace nfr::jfr
