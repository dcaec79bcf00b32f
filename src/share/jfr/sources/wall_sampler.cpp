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
// Waiting that no look has caught belongs to the next wait that is seen, up to this many periods of it.
constexpr int kMaxUnseenPeriods = 16;

std::string_view name_of(ThreadState state) {
  return state == ThreadState::kRunning    ? "running"
         : state == ThreadState::kDiskWait ? "disk wait"
         : state == ThreadState::kStopped  ? "stopped"
                                           : "sleeping";
}

}  // namespace

void WallSampler::configure(const Settings& wanted, Pipeline&) {
  if (wanted.wall_period() == period_) return;
  // Such a port cannot tell a thread that waits from one that lacks a processor.
  if (os::inspection_access(std::nullopt).level == os::Access::Level::kNotImplemented) return;
  period_ = wanted.wall_period();
  started_ = last_write_ = next_poll_ = os::monotonic_time();
  watched_.clear();
  pipeline_.samples.set_observer(period_ != 0 ? this : nullptr);
}

void WallSampler::add_waits(os::WaitSet& waits) const {
  if (period_ != 0) waits.wake_by(next_poll_);
}

void WallSampler::finish_chunk(Pipeline&) {
  if (period_ != 0) write(os::monotonic_time(), true);
}

void WallSampler::collect(Pipeline&, bool) {
  const Nanos now = os::monotonic_time();
  if (period_ == 0 || now < next_poll_) return;
  if (now - last_write_ >= kWritePeriod) {
    write(now, false);
  } else {
    look(now, false);
  }
  // The clock's low bits vary the period, which could otherwise fall into step with the program's own.
  const auto scatter =
      static_cast<Nanos>(MixingHash()(static_cast<uint64_t>(now)) % static_cast<size_t>(period_));
  next_poll_ = std::max(now + period_ / 2 + scatter, 2 * os::monotonic_time() - now);
}

void WallSampler::look(Nanos now, bool sweep) {
  for (auto& [id, recorded] : pipeline_.processes.all()) {
    RecordedProcess& process = recorded;
    if (const auto old = watched_.find(id); old != watched_.end() && old->second.order != process.order)
      release(id, pipeline_);
    Watched& watched = watched_.try_emplace(id, Watched{Watch(id), process.order}).first->second;
    if (std::exchange(watched.thread_changes, process.thread_changes) != process.thread_changes)
      match_threads(process, watched, now);
    watched.watch.poll(now, sweep, [&](Watch::Thread& thread, const os::ThreadActivity& before) {
      observe(process, thread, before, now);
    });
  }
}

void WallSampler::match_threads(RecordedProcess& process, Watched& watched, Nanos now) {
  auto& threads = watched.watch.threads();
  for (auto entry = threads.begin(); entry != threads.end();) {
    const auto recorded = process.threads.find(entry->first);
    const bool lives =
        recorded != process.threads.end() && recorded->second.started == entry->second.state.started;
    if (!lives) finish(entry->second.state, now);
    entry = lives ? std::next(entry) : threads.erase(entry);
  }
  bool has_refreshed = false;
  for (auto& [id, recorded] : process.threads) {
    if (const auto known = threads.find(id); known != threads.end()) {
      // It may have been renamed.
      known->second.state.label = recorded.label;
    } else if (Watch::Thread* thread = watched.watch.add(id, now)) {
      if (!std::exchange(has_refreshed, true)) process.address_space.refresh(process.id, pipeline_.modules);
      thread->state = {.started = recorded.started,
                       .label = recorded.label,
                       .accounted_until = std::clamp(recorded.started, started_, now)};
      // Since its start it has run for as long as its counters say, but not for longer than it has lived.
      const Nanos busy = thread->activity.cpu + thread->activity.queued;
      os::ThreadActivity before = thread->activity;
      if (recorded.started > started_) before = {busy - std::min(busy, now - thread->state.accounted_until)};
      observe(process, *thread, before, now);
    }
  }
}

void WallSampler::observe(RecordedProcess& process, Watch::Thread& thread, const os::ThreadActivity& before,
                          Nanos now) {
  Account& account = thread.state;
  if (account.wait && thread.activity == before) return;
  const Nanos elapsed = now - std::exchange(account.accounted_until, now);
  std::optional<Wait> wait = read_wait(process, thread, now);

  const Nanos busy = thread.activity.cpu + thread.activity.queued - before.cpu - before.queued;
  account.ran += busy;
  account.waited += elapsed - busy;
  // The counters also lack what a hypervisor has taken from a running thread.
  if (const Nanos excess = account.waited - kMaxUnseenPeriods * period_;
      !account.wait && !wait && excess > 0) {
    account.waited -= excess;
    account.ran += excess;
  }

  const bool is_same = wait && account.wait && wait->stack == account.wait->stack &&
                       wait->state == account.wait->state &&
                       wait->where.channel == account.wait->where.channel &&
                       wait->where.system_call == account.wait->where.system_call;
  if (!is_same) write_waited(account, now);
  account.wait = std::move(wait);
}

// Empty if it is running, or has moved meanwhile, so that the stack may be torn.
std::optional<WallSampler::Wait> WallSampler::read_wait(RecordedProcess& process, Watch::Thread& thread,
                                                        Nanos now) {
  Wait wait{thread.probe->state()};
  if (wait.state == ThreadState::kRunning || wait.state == ThreadState::kEnded) return std::nullopt;
  wait.where = thread.probe->wait();
  StackSample sample{{wait.where.pc}, wait.where.stack_pointer};
  if (wait.where.pc != 0) {
    const size_t wanted = process.address_space.stack_extents()->size_above(sample.stack_address);
    if (stack_.size() < wanted) stack_.resize(wanted);
    sample.stack = {stack_.data(),
                    os::read_memory(process.id, thread.id, sample.stack_address, {stack_.data(), wanted})};
  }
  if (thread.probe->activity() != thread.activity) return std::nullopt;
  // The system reports a thread as running from the moment that it is woken.
  if (wait.where.pc == 0 && thread.probe->state() != wait.state) return std::nullopt;
  if (wait.where.pc != 0) {
    sample.top.registers[kCpuAbi.stack_pointer] = sample.stack_address;
    sample.only_pc_and_sp = true;
    wait.stack = pipeline_.resolver.resolve({process, thread.id, now, sample});
  } else {
    const std::string_view label = wait.where.channel.empty() ? name_of(wait.state) : wait.where.channel;
    wait.stack = pipeline_.resolver.placeholder("[" + std::string(label) + "]");
  }
  return wait;
}

WallSampler::Account* WallSampler::account_of(ProcessId process, ThreadId thread) {
  const auto watched = watched_.find(process);
  if (watched == watched_.end()) return nullptr;
  const auto found = watched->second.watch.threads().find(thread);
  return found != watched->second.watch.threads().end() ? &found->second.state : nullptr;
}

// The counters show a pause as waiting, but it has made the running code take longer, and not the next wait.
void WallSampler::on_pause(ProcessId process, ThreadId thread, Nanos length) {
  Account* account = account_of(process, thread);
  if (account == nullptr) return;
  account->waited -= length;
  account->ran += length;
}

void WallSampler::on_cpu_sample(ProcessId process, ThreadId thread, Nanos time, Nanos weight,
                                const StackId& stack) {
  Account* account = account_of(process, thread);
  if (account == nullptr) return;
  std::vector<CpuSample>& samples = account->samples;
  if (!samples.empty() && pipeline_.stacks.look_alike(*samples.back().stack, *stack)) {
    samples.back() = {time, samples.back().weight + weight, stack};
  } else {
    samples.push_back({time, weight, stack});
  }
}

void WallSampler::write(Nanos now, bool ends_chunk) {
  look(now, true);
  last_write_ = now;
  for (auto& [id, watched] : watched_) {
    for (auto& [thread_id, thread] : watched.watch.threads()) {
      Account& account = thread.state;
      if (account.wait) account.waited += now - std::exchange(account.accounted_until, now);
      write_waited(account, now);
      write_ran(account, now, ends_chunk);
    }
  }
}

void WallSampler::release(ProcessId process, Pipeline&) {
  const auto watched = watched_.find(process);
  if (watched == watched_.end()) return;
  const Nanos now = os::monotonic_time();
  for (auto& [id, thread] : watched->second.watch.threads()) finish(thread.state, now);
  watched_.erase(watched);
}

// The thread has ended a moment ago.
void WallSampler::finish(Account& account, Nanos now) {
  (account.wait ? account.waited : account.ran) += now - account.accounted_until;
  write_waited(account, now);
  write_ran(account, now, true);
}

void WallSampler::write_waited(Account& account, Nanos now) {
  if (account.wait && account.waited > 0)
    write_event(account, now, std::exchange(account.waited, 0), *account.wait);
}

void WallSampler::write_event(const Account& account, Nanos end, Nanos length, const Wait& wait) {
  pipeline_.stacks.with_keys(
      wait.stack, [&writer = pipeline_.writer, label = account.label, end, length, state = wait.state,
                   where = wait.where](const Stack&, const StackKeys& keys) {
        const auto symbol = [&](std::string_view text) {
          return text.empty() ? PoolKey::kNull : writer.constants().symbol(text);
        };
        writer.write(end - length,
                     events::WallClockSample{length, label->key(writer), keys.stack, symbol(name_of(state)),
                                             symbol(where.system_call), symbol(where.channel)});
      });
}

// Without a CPU sample the time is kept for the next, as long as the chunk lasts.
void WallSampler::write_ran(Account& account, Nanos now, bool is_last_chance) {
  if (account.samples.empty() && account.ran > 0 && (is_last_chance || account.ran > kWritePeriod / 2))
    account.samples.push_back({now, 1, pipeline_.resolver.placeholder("[running]")});
  Nanos weight = 0;
  for (const CpuSample& sample : account.samples) weight += sample.weight;
  for (const CpuSample& sample : account.samples) {
    const auto length = static_cast<Nanos>(static_cast<double>(account.ran) *
                                           static_cast<double>(sample.weight) / static_cast<double>(weight));
    weight -= sample.weight;
    if (length <= 0) continue;
    account.ran -= length;
    write_event(account, sample.time, length, {.state = ThreadState::kRunning, .stack = sample.stack});
  }
  account.samples.clear();
}

}  // namespace nfr::jfr
