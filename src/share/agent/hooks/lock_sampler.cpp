// Times the waits for locks. The time that the waiters lose is charged a second time, to the threads that
// release the lock meanwhile. So a holder's stack is copied by the holder itself, once it has let go.

#include "agent/hooks/lock_sampler.hpp"

#include <algorithm>

#include "agent/hooks/hook_capture.hpp"

namespace nfr::agent {

constinit uint8_t g_contended[kContentionSlots] = {};

// A lock that has waiters, or has had them. Only `waiting` is exact; a race blurs the rest by one release.
struct alignas(64) Contention {
  std::atomic<const void*> lock;
  // The number of waiters in the low bits. Above them, the time of each leaving less that of each arrival.
  std::atomic<uint64_t> waiting;
  // How much of the time waited has been charged, shifted likewise.
  std::atomic<uint64_t> charged;
  std::atomic<Nanos> last_release;
  // Of the holds that others have lately waited for, the longest.
  std::atomic<Nanos> longest_hold;
  std::atomic<Nanos> longest_end;
  std::atomic<uint32_t> longest_holder;
  std::atomic<uint32_t> last_holder;
};

namespace {

constexpr unsigned kWaiterBits = 16;
constexpr uint64_t kWaiterMask = (uint64_t{1} << kWaiterBits) - 1;
constexpr size_t kContentions = 256;
constexpr size_t kProbes = 8;
constexpr int64_t kSamplesPerSecond = 300;
// After so many releases without a waiter, a lock takes the quick way again.
constexpr uint32_t kQuietReleases = 4096;

// Takes one point at random from each stretch of a thread's waiting. So the samples add up to the waits
// within one stretch, and no rhythm of the program's can keep step with them.
class StratifiedSampler {
 public:
  // What a wait stands for: itself if it is long, else a multiple of the stretch or 0.
  Nanos weigh(Nanos time, Nanos stretch) {
    if (time >= stretch) return time;
    if (stretch != stretch_) {
      stretch_ = stretch;
      until_point_ = until_end_ = 0;
      draw_point();
    }
    Nanos weight = 0;
    for (until_point_ -= time; until_point_ <= 0; draw_point()) weight += stretch;
    return weight;
  }

 private:
  void draw_point() {
    const auto offset = 1 + static_cast<Nanos>(random_fraction() * static_cast<double>(stretch_));
    until_point_ += until_end_ + offset;
    until_end_ = stretch_ - offset;
  }

  Nanos stretch_;
  Nanos until_point_;
  // From that point to the end of its stretch.
  Nanos until_end_;
};

struct LockThread {
  StratifiedSampler waits;
  StratifiedSampler releases;
  uint32_t quiet_releases;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local LockThread t_locks{};

constinit Contention g_contentions[kContentions] = {};
constinit bool g_has_had_waiters = false;
constinit Throttle g_lock_throttle;

Contention& probe(const void* lock, size_t step) {
  return g_contentions[(contention_slot(lock) + step) % kContentions];
}

Contention* find_contention(const void* lock) {
  for (size_t step = 0; step < kProbes; step++) {
    if (probe(lock, step).lock.load(kRelaxed) == lock) return &probe(lock, step);
  }
  return nullptr;
}

// Null if too many locks have waiters. The wait is then recorded without its holder.
Contention* claim_contention(const void* lock) {
  for (size_t step = 0; step < kProbes; step++) {
    Contention& free = probe(lock, step);
    const void* before = free.lock;
    if (Contention* known = find_contention(lock)) return known;
    const uint64_t waiting = free.waiting;
    if ((waiting & kWaiterMask) != 0 || !free.lock.compare_exchange_strong(before, lock)) continue;
    free.charged = waiting;
    free.last_release = free.longest_end = 0;
    return &free;
  }
  return nullptr;
}

uint64_t shifted(Nanos time) { return static_cast<uint64_t>(time) << kWaiterBits; }

Nanos sample(StratifiedSampler& sampler, Nanos time, Nanos now) {
  const Nanos threshold = std::min(hook_setting(HookSetting::kLockWait), kDay);
  if (time <= 0 || threshold <= 0 || !are_hooks_wanted()) return 0;
  const unsigned doublings = g_lock_throttle.doublings(kSamplesPerSecond);
  const Nanos weight = sampler.weigh(time, threshold <= kDay >> doublings ? threshold << doublings : kDay);
  if (weight > 0) g_lock_throttle.count_sample(now, kSamplesPerSecond);
  return weight;
}

void note_holder(Contention& contention, Nanos hold, Nanos now) {
  const auto holder = static_cast<uint32_t>(agent_port::hooked_thread_id());
  contention.last_holder.store(holder, kRelaxed);
  const Nanos longest = contention.longest_hold.load(kRelaxed);
  if (2 * hold < longest && now - contention.longest_end.load(kRelaxed) < longest) return;
  contention.longest_hold.store(hold, kRelaxed);
  contention.longest_holder.store(holder, kRelaxed);
  contention.longest_end.store(now, kRelaxed);
}

ThreadId holder_of(const LockWait& wait) {
  const Contention* contention = wait.contention;
  if (contention == nullptr || contention->last_release.load(kRelaxed) < wait.start) return wait.owner;
  return (contention->longest_end.load(kRelaxed) >= wait.start ? contention->longest_holder
                                                               : contention->last_holder)
      .load(kRelaxed);
}

}  // namespace

void forget_waiters() {
  t_locks = {};
  for (size_t index = 0; index < kContentions && g_has_had_waiters; index++) {
    g_contentions[index].lock = nullptr;
    g_contentions[index].waiting = 0;
  }
}

void begin_wait(LockWait& wait) {
  if (hook_setting(HookSetting::kLockWait) == 0 || !are_hooks_wanted()) return;
  wait.start = os::monotonic_time();
  wait.contention = claim_contention(wait.lock);
  if (wait.contention == nullptr) return;
  if (!g_has_had_waiters) g_has_had_waiters = true;
  wait.contention->waiting += 1 - shifted(wait.start);
  if (!may_be_contended(wait.lock))
    __atomic_store_n(&g_contended[contention_slot(wait.lock)], 1, __ATOMIC_RELAXED);
}

void end_wait(const LockWait& wait) {
  if (wait.start == 0) return;
  // Nobody holds the lock while its next owner wakes up, so that time is charged to nobody.
  if (wait.contention != nullptr)
    wait.contention->waiting +=
        shifted(std::max(wait.start, wait.contention->last_release.load(kRelaxed))) - 1;
  if (!agent_port::may_read_clock()) return;
  const Nanos now = os::monotonic_time();
  const Nanos weight = sample(t_locks.waits, now - wait.start, now);
  if (weight == 0) return;
  const ThreadId holder = holder_of(wait);
  capture_call<LockWaitRecord>(
      [&](LockWaitRecord& record) {
        record.lock = reinterpret_cast<Address>(wait.lock);
        record.kind = wait.kind;
        record.holder = holder;
        record.start = wait.start;
        record.weight = weight;
      },
      [&] { hook_control().lost_wait += static_cast<uint64_t>(weight); });
}

Nanos before_release(const void* lock) {
  Contention* contention = find_contention(lock);
  const uint64_t waiting = contention != nullptr ? contention->waiting.load(kRelaxed) : 0;
  const uint64_t waiters = waiting & kWaiterMask;
  if (waiters == 0 || !agent_port::may_read_clock()) {
    if (contention != nullptr && ++t_locks.quiet_releases % kQuietReleases == 0)
      __atomic_store_n(&g_contended[contention_slot(lock)], 0, __ATOMIC_RELAXED);
    return 0;
  }
  const Nanos now = os::monotonic_time();
  const uint64_t total = waiting - waiters + waiters * shifted(now);
  const Nanos waited =
      static_cast<int64_t>(total - contention->charged.exchange(total, kRelaxed)) >> kWaiterBits;
  contention->last_release.store(now, kRelaxed);
  note_holder(*contention, waited / static_cast<Nanos>(waiters), now);
  return sample(t_locks.releases, waited, now);
}

void after_release(const void* lock, LockKind kind, Nanos waited) {
  capture_call<LockReleaseRecord>(
      [&](LockReleaseRecord& record) {
        record.lock = reinterpret_cast<Address>(lock);
        record.kind = kind;
        record.weight = waited;
      },
      [] {});
}

}  // namespace nfr::agent
