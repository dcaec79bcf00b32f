#include "jfr/sources/suspender.hpp"

#include <random>

#include "runtime/host/helper_thread.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/memory_reserve.hpp"
#include "runtime/process/process_memory.hpp"
#include "runtime/process/thread_probe.hpp"
#include "runtime/shortage.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

// For one thread to stop, before the next is asked too.
constexpr Nanos kPatience = 100 * kMicrosecond;
// Beyond this nothing more is captured, and the time is reported as unsampled.
constexpr size_t kMaxCapturedBytes = 32 * kMegabyte;
// A traced process cannot run a setuid program with its privileges, and most processes exec when they are
// new.
constexpr Nanos kCpuBeforeFirstStop = 5 * kMillisecond;
// A round that begins later than this has had to wait for a processor.
constexpr Nanos kMaxWakeUp = 200 * kMicrosecond;
// The coarsest step in which a thread's system time moves.
constexpr Nanos kSystemTimeStep = 16 * kMillisecond;

// One stack must not stand for a long stretch in which the thread was never caught.
Nanos largest_weight(Nanos interval) { return std::max(16 * interval, 50 * kMillisecond); }

}  // namespace

Result<std::unique_ptr<Suspender>> Suspender::start(Nanos interval) {
  auto suspender = std::make_unique<Suspender>(interval);
  const Status started =
      os::start_helper_thread(suspender->thread_, "nfr-suspend", [self = suspender.get()] { self->run(); });
  if (!started) return started.error();
  return suspender;
}

Suspender::~Suspender() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Suspender::set_target(ProcessId process, Target target) {
  const std::lock_guard lock(mutex_);
  if (const auto earlier = new_targets_.find(process); earlier != new_targets_.end())
    target.are_newborn = target.are_newborn && earlier->second.are_newborn;
  new_targets_[process] = std::move(target);
}

Suspender::Harvest Suspender::take() {
  const std::lock_guard lock(mutex_);
  captured_bytes_ = 0;
  return std::exchange(harvest_, {});
}

bool Suspender::sleep_until(Nanos time) {
  std::unique_lock lock(mutex_);
  return !wake_.wait_for(lock, std::chrono::nanoseconds(time - os::monotonic_time()),
                         [&] { return is_ending_; });
}

void Suspender::run() {
  const auto task = os::make_suspended_thread_task(std::bind_front(&Suspender::on_stop, this));
  if (!task) return;
  // A fixed period could fall into step with the program's own.
  std::minstd_rand random(static_cast<uint32_t>(os::monotonic_time()));
  std::uniform_int_distribution<Nanos> period(interval_ / 2, interval_ + interval_ / 2);
  for (Nanos due = os::monotonic_time(); sleep_until(due);) {
    const Nanos now = os::monotonic_time();
    apply_targets(now);
    sample_round(**task, {due, now});
    due = std::max(due + period(random), os::monotonic_time() + interval_ / 4);
    (*task)->run_until(std::min(due, os::monotonic_time() + kSecond));
  }
}

void Suspender::apply_targets(Nanos now) {
  std::map<ProcessId, Target> targets;
  {
    const std::lock_guard lock(mutex_);
    targets.swap(new_targets_);
  }
  for (auto& [process, target] : targets) {
    if (target.threads.empty()) {
      watched_.erase(process);
      continue;
    }
    Watched& watched =
        watched_.try_emplace(process, Watched{Watch(process), RemoteChains(process)}).first->second;
    watched.extents = std::move(target.extents);
    watched.go_code = std::move(target.go_code);
    watched.interpreter = target.interpreter;
    auto& threads = watched.watch.threads();
    std::erase_if(threads, [&threads = target.threads](const auto& entry) {
      return !std::ranges::binary_search(threads, entry.first);
    });
    for (const ThreadId id : target.threads) {
      Watch::Thread* thread = threads.contains(id) ? nullptr : watched.watch.add(id, now);
      if (thread == nullptr || target.are_newborn) continue;
      thread->state.accounted = thread->activity.cpu;
      thread->state.system_accounted = thread->state.system_at_start = thread->probe->system_time();
    }
  }
}

void Suspender::sample_round(os::SuspendedThreadTask& task, Round round) {
  for (auto& [process, watched] : watched_) {
    watched.watch.poll(
        round.began, false, [&, id = process](Watch::Thread& thread, const os::ThreadActivity& before) {
          Account& account = thread.state;
          // The counters move with each tick of the kernel, which may be rarer than the
          // rounds.
          const bool may_be_running = thread.activity != before || account.was_caught;
          account.was_caught = false;
          if (!may_be_running || (thread.id == id && thread.activity.cpu < kCpuBeforeFirstStop) ||
              thread.probe->state() != os::ThreadState::kRunning)
            return;
          if (task.spares(id, thread.id)) {
            // It stays unsampled, since the next capture may be of other code.
            account.accounted = thread.activity.cpu;
            return;
          }
          if (!task.request(id, thread.id)) return;
          account.round = round;
          account.asked = os::monotonic_time();
          account.when_asked = thread.activity;
          task.run_until(account.asked + kPatience);
        });
  }
}

// A thread that was off its processor stands where it woke, or where it gave the processor up, and not where
// it spends CPU time. The exception is one that this very round has displaced, at a moment of our choosing.
bool Suspender::is_fair(Watch::Thread& thread, Place place, Nanos now) const {
  const os::ThreadActivity& activity = thread.activity;
  const Account& account = thread.state;
  const bool was_on_processor = activity.turns == account.when_asked.turns;
  // It may have fallen asleep, or been woken, during the round. Its counters say how much the system is due.
  const bool is_doubtful = place == Place::kWait || (place == Place::kSystemCall && !was_on_processor);
  if (is_doubtful && account.system_accounted > thread.probe->system_time()) return false;
  // In a virtual machine the request can take longer to interrupt a thread than that takes to make its next
  // call, where it then stops. So calls get at most half as much again as the system has counted.
  if (place == Place::kSystemCall) {
    const Nanos counted = thread.probe->system_time() - account.system_at_start;
    if (account.system_accounted - account.system_at_start > counted + counted / 2 + kSystemTimeStep)
      return false;
  }
  if (was_on_processor) return true;
  if (activity.queued - account.when_asked.queued > now - account.round.began) return false;
  // On a machine so busy that all rounds are late, these are the best there is.
  return account.round.began - account.round.due <= kMaxWakeUp ||
         activity.cpu - account.accounted > largest_weight(interval_) / 2;
}

void Suspender::on_stop(ProcessId process, ThreadId id, const Frame& top, Place place) {
  const auto watched = watched_.find(process);
  if (watched == watched_.end()) return;
  const auto found = watched->second.watch.threads().find(id);
  const Nanos now = os::monotonic_time();
  if (found == watched->second.watch.threads().end() || !watched->second.watch.read(found->second, now))
    return;
  if (is_fair(found->second, place, now)) capture(process, found->second, top, place, now);
  if (place != Place::kWait) count_pause(process, found->second);
}

// Since it was asked, the thread has waited for a processor or stood still. One that had no processor then
// has been without it since the round began, at least.
void Suspender::count_pause(ProcessId process, const Watch::Thread& thread) {
  const Account& account = thread.state;
  const bool was_on_processor = thread.activity.turns == account.when_asked.turns;
  const Nanos since = was_on_processor ? account.asked : account.round.began;
  const Nanos pause = os::monotonic_time() - since - (thread.activity.queued - account.when_asked.queued);
  const std::lock_guard lock(mutex_);
  Pauses& pauses = harvest_.pauses[{process, thread.id}];
  pauses = {pauses.count + 1, pauses.length + std::max<Nanos>(pause, 0)};
}

void Suspender::capture(ProcessId process, Watch::Thread& thread, const Frame& top, Place place, Nanos now) {
  const ThreadId id = thread.id;
  const os::ThreadActivity& activity = thread.activity;
  Account& account = thread.state;
  account.was_caught = true;
  const Nanos weight =
      std::min(activity.cpu - std::exchange(account.accounted, activity.cpu), largest_weight(interval_));
  if (weight <= 0) return;
  if (place != Place::kOwnCode) account.system_accounted += weight;

  Watched& watched = watched_.at(process);
  const StackSample copied = watched.extents->copy(process, id, top, watched.chains.gap_of(id), stack_);
  StackCopy capture{
      process, id, now, weight, top, copied.stack_address, {copied.stack.begin(), copied.stack.end()}};
  capture.other =
      watched.go_code
          ? copy_goroutine_stack(copied, *watched.go_code, std::bind_front(os::read_memory, process, id))
          : OtherStack{copied.other_address, {copied.other_stack.begin(), copied.other_stack.end()}};
  capture.chain = watched.chains.read(watched.interpreter, id, copied);
  const std::lock_guard lock(mutex_);
  static const size_t room = os::buffer_size_within_limits(kMaxCapturedBytes);
  if (captured_bytes_ > room) {
    if (room < kMaxCapturedBytes) os::note_shortage(os::Shortage::kMemory);
    return;
  }
  captured_bytes_ += sizeof capture + capture.stack.size() + capture.other.bytes.capacity() +
                     capture.chain.links.size() * sizeof(Chain::Link);
  harvest_.captures.push_back(std::move(capture));
}

}  // namespace nfr::jfr
