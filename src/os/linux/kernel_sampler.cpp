#include "runtime/process/kernel_sampler.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "linux/online_processors.hpp"
#include "linux/perf_counter.hpp"
#include "linux/perf_event.hpp"
#include "linux/perf_ring.hpp"
#include "linux/procfs.hpp"
#include "linux/sample_thinner.hpp"
#include "linux/thread_registers.hpp"
#include "posix/descriptor_room.hpp"
#include "runtime/host/helper_thread.hpp"
#include "runtime/host/own_limits.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/memory_reserve.hpp"
#include "runtime/shortage.hpp"
#include "utilities/off_beat.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::os {
namespace {

// The size of a record has 16 bits.
constexpr size_t kMaxStackSize = 65528;
constexpr size_t kMinStackSize = 8 * kKilobyte;
constexpr size_t kMinRingSize = 64 * kKilobyte;
constexpr size_t kMaxRingSize = 4 * kMegabyte;
// For the sake of the fast timers alone, all rings together do not grow beyond this.
constexpr size_t kMaxRoomForFastTicks = 32 * kMegabyte;
constexpr size_t kMinSamplesInRing = 8;
// How long a ring should last, and how long it must.
constexpr Nanos kRoomyRing = 150 * kMillisecond;
constexpr Nanos kTightRing = 16 * kMillisecond;
// Beyond this the rings are left to fill, and the kernel counts what it drops.
constexpr size_t kMaxBatch = 32 * kMegabyte;
// PERF_FORMAT_LOST, from Linux 6.0 on.
constexpr uint64_t kReadLosses = 1 << 4;
constexpr Nanos kProcessorCheckPeriod = kSecond;

size_t samples_in(Nanos time, Nanos interval) {
  return std::max(static_cast<size_t>(time / interval), kMinSamplesInRing);
}

size_t roomy_ring_size(Nanos period) {
  return std::min(std::bit_ceil(samples_in(kRoomyRing, period) * kMaxStackSize), kMaxRingSize);
}

// The kernel lowers it by itself when samples take long.
std::optional<int> max_sample_rate() {
  return parse_number<int>(trim(read_system_file("/proc/sys/kernel/perf_event_max_sample_rate")));
}

std::string describe_throttling() {
  const std::optional<int> rate = max_sample_rate();
  return fmt::format("the kernel throttled sampling{}, so use a longer interval",
                     rate ? fmt::format(" to its kernel.perf_event_max_sample_rate of {}", *rate) : "");
}

// The rings hold some tens of samples. A thread empties them while the recorder reads a debug file or writes
// a dump.
class PerfSampler : public KernelSampler {
 public:
  // With a counter, the interval only sizes the rings.
  explicit PerfSampler(Nanos interval, std::optional<PerfCounter> counter = std::nullopt)
      : interval_(interval), counter_(counter) {}
  PerfSampler(const PerfSampler&) = delete;
  ~PerfSampler() override {
    if (!emptier_.joinable()) return;
    eventfd_write(quit_.get(), 1);
    emptier_.join();
  }

  Status open() {
    perf_event_attr probe = sampling_attributes(interval_, kMinStackSize, true);
    probe.disabled = 1;
    sees_system_time_ = static_cast<bool>(open_perf_event(probe, 0, -1));

    processors_ = online_processors();
    if (processors_.empty()) return Error{"the system lists no processor"};
    // Well below the rate that the kernel would throttle.
    const Nanos shortest_period = 2 * kSecond / std::max(max_sample_rate().value_or(INT32_MAX), 1);
    const size_t size_for_fast_ticks =
        std::min(roomy_ring_size(interval_ / SampleThinner::speed_for(interval_, shortest_period)),
                 std::bit_floor(buffer_size_within_limits(kMaxRoomForFastTicks) / processors_.size()));
    size_t size = std::max(roomy_ring_size(interval_), size_for_fast_ticks);
    while (!open_rings(size)) {
      if (errno != EPERM && errno != ENOMEM) return last_system_error();
      if ((size /= 2) < kMinRingSize) {
        if (errno == ENOMEM) return last_system_error();
        return Error{.message = "this user has locked all the memory that it may",
                     .remedy = "End another profiler, or raise ulimit -l."};
      }
    }
    const size_t stack = std::clamp(size / samples_in(kTightRing, interval_), kMinStackSize, kMaxStackSize);
    // The stacks are not cut for the fast timers, so a small ring slows those down.
    const Nanos period_that_fits = kTightRing / static_cast<Nanos>(size / stack);
    speed_ = SampleThinner::speed_for(interval_, std::max(shortest_period, period_that_fits));
    const Nanos period = OffBeat::period_for(interval_);
    thinner_ = SampleThinner(period, speed_);
    attributes_ = sampling_attributes(period, static_cast<uint32_t>(stack & ~size_t{7}), sees_system_time_);
    if (counter_) counter_->replace_timer(attributes_);
    probe = attributes_;
    probe.disabled = 1;
    probe.read_format = kReadLosses;
    if (open_perf_event(probe, 0, -1)) attributes_.read_format = kReadLosses;
    quit_ = Descriptor(eventfd(0, EFD_CLOEXEC));
    if (!quit_) return last_system_error();
    // Without it the rings are still emptied in each round, and the kernel counts what it drops.
    static_cast<void>(start_helper_thread(emptier_, "nfr-rings", [this] { empty_when_full(); }));
    return {};
  }

  bool sees_system_time() const override { return sees_system_time_; }

  Status follow(ThreadId thread, bool from_exec, bool with_chain) override {
    if (events_.size() >= events_to_prune_at_) close_ended_events();
    perf_event_attr attributes = attributes_;
    attributes.exclude_callchain_user = with_chain ? 0 : 1;
    attributes.disabled = attributes.enable_on_exec = from_exec ? 1 : 0;
    for (const auto& ring : rings_) {
      Descriptor event = open_needed_event(attributes, thread, ring->cpu());
      if (!event && errno == ESRCH) return {};
      if (lacks_descriptor(event)) return too_few_descriptors();
      if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, ring->handle()) != 0)
        return last_system_error();
      events_.push_back(std::move(event));
    }
    if (!keep_apart(thread)) return too_few_descriptors();
    if (speed_ > 1 && !add_fast_timers(attributes, thread)) give_up_fast_timers();
    return {};
  }

  void take(KernelBatch& batch) override {
    batch.records.clear();
    batch.stacks.clear();
    bool wants_fast = false;
    {
      const std::lock_guard lock(mutex_);
      empty_rings();
      std::swap(batch, gathered_);
      count_losses(batch);
      wants_fast = speed_ > 1 && thinner_.wants_fast(monotonic_time());
    }
    set_fast(wants_fast);
    if (!counter_) drop_surplus_samples(batch.records);
    // Only now, since it is no news to one who is refused the sampler altogether.
    if (std::exchange(has_given_up_fast_timers_, false)) note_shortage(Shortage::kDescriptors);
    for (const KernelRecord& record : batch.records) {
      if (record.kind == KernelRecord::Kind::kStart && !keep_apart(record.parent_thread))
        note_shortage(Shortage::kDescriptors);
      if (record.kind == KernelRecord::Kind::kEnd) kept_apart_.erase(record.thread);
    }
    batch.lacks_processor = lacks_processor();
  }

 private:
  void drop_surplus_samples(std::vector<KernelRecord>& records) {
    std::erase_if(records, [&](const KernelRecord& record) {
      const auto thread = static_cast<uint32_t>(record.thread);
      if (record.kind == KernelRecord::Kind::kEnd) beats_.erase(thread);
      return record.kind == KernelRecord::Kind::kSample &&
             !beats_.try_emplace(thread, thread).first.value().is_sample();
    });
  }

  // An event hangs up once its thread and all that have inherited it have ended.
  void close_ended_events() {
    for (auto* events : {&events_, &fast_events_}) {
      std::erase_if(*events, [&](const Descriptor& event) {
        pollfd state{event.get(), 0, 0};
        if (poll(&state, 1, 0) <= 0 || (state.revents & POLLHUP) == 0) return false;
        lost_by_closed_events_ += lost_by(event);
        return true;
      });
    }
    events_to_prune_at_ = 2 * events_.size();
  }

  // The fast timers give way to it.
  Descriptor open_needed_event(const perf_event_attr& attributes, ThreadId thread, int cpu) {
    if (Descriptor event = open_perf_event(attributes, thread, cpu);
        fast_events_.empty() || !lacks_descriptor(event))
      return event;
    give_up_fast_timers();
    return open_perf_event(attributes, thread, cpu);
  }

  // The slow timers never stop, so they alone tell of mappings, names, starts and ends.
  bool add_fast_timers(perf_event_attr attributes, ThreadId thread) {
    attributes.sample_period = static_cast<uint64_t>(thinner_.fast_period());
    attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = attributes.task = 0;
    set_fast(true);
    const std::lock_guard lock(mutex_);
    thinner_.start_thread();
    for (const auto& ring : rings_) {
      Descriptor event = open_perf_event(attributes, thread, ring->cpu());
      if (!event) return errno == ESRCH;
      uint64_t id = 0;
      if (!leaves_half_of_descriptors(event) || ioctl(event.get(), PERF_EVENT_IOC_ID, &id) != 0 ||
          ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, ring->handle()) != 0)
        return false;
      ring->add_fast_event(id);
      fast_events_.push_back(std::move(event));
    }
    return true;
  }

  // All threads have them or none, since the slow ones do not count meanwhile.
  void give_up_fast_timers() {
    set_fast(false);
    speed_ = 1;
    fast_events_.clear();
    has_given_up_fast_timers_ = true;
  }

  // The call on an event reaches all that have inherited it. Both kinds run at the moment when the others
  // begin to count, so no time falls between them.
  void set_fast(bool is_fast) {
    if (is_fast == thinner_.is_fast()) return;
    const auto tell_all = [&](int request) {
      for (const Descriptor& event : fast_events_) ioctl(event.get(), request, 0);
    };
    if (is_fast) tell_all(PERF_EVENT_IOC_ENABLE);
    {
      const std::lock_guard lock(mutex_);
      empty_rings();
      thinner_.set_fast(is_fast, monotonic_time());
    }
    if (!is_fast) tell_all(PERF_EVENT_IOC_DISABLE);
  }

  void count_losses(KernelBatch& batch) {
    if (std::exchange(may_have_lost_, false)) lost_ = std::max(lost_, ask_for_losses());
    uint64_t dropped = 0;
    Nanos throttled = 0;
    for (const auto& ring : rings_) {
      dropped += ring->samples_dropped();
      throttled += ring->time_throttled();
    }
    // Only some of the ticks would have been samples.
    const uint64_t ticks_per_sample = thinner_.is_fast() ? speed_ + 1 : 1;
    const uint64_t ticks = lost_ - std::exchange(reported_.lost, lost_);
    batch.lost_records = (ticks + ticks_per_sample - 1) / ticks_per_sample + dropped -
                         std::exchange(reported_.dropped, dropped);
    const auto refused = static_cast<uint64_t>(throttled / interval_);
    batch.throttled_samples = refused - std::exchange(reported_.throttled, refused);
    if (batch.throttled_samples > 0) batch.throttling_reason = describe_throttling();
  }

  bool lacks_processor() {
    const Nanos now = monotonic_time();
    if (now < next_processor_check_) return false;
    next_processor_check_ = now + kProcessorCheckPeriod;
    for (const int cpu : listed_processors()) {
      if (processors_.insert(cpu).second && open_perf_event(idle_attributes(), 0, cpu)) return true;
    }
    return false;
  }

  static bool lacks_descriptor(const Descriptor& event) {
    return event ? !leaves_spare_descriptors(event) : errno == EMFILE;
  }

  Error too_few_descriptors() const {
    return {.message = fmt::format(
                "it takes a descriptor for each thread on each of {} processors, and there are too few",
                rings_.size()),
            .remedy = "Raise ulimit -Hn, or use --source suspend."};
  }

  bool open_rings(size_t size) {
    rings_.clear();
    // The modules need address space more than the rings do.
    if (size > kMinRingSize && !has_address_space(4 * size * processors_.size())) {
      errno = ENOMEM;
      return false;
    }
    for (const int cpu : processors_) {
      if (std::unique_ptr<PerfRing> ring = PerfRing::open(cpu, size)) {
        rings_.push_back(std::move(ring));
      } else if (errno != EINVAL && errno != ENODEV) {
        // Those two say that the kernel has no such processor.
        return false;
      }
    }
    return !rings_.empty();
  }

  // The kernel saves time by swapping the timers of a thread and a child that has inherited them all. What a
  // timer had counted would then end with the child. An event that is not inherited prevents that.
  // False if there is no descriptor for it.
  bool keep_apart(ThreadId thread) {
    if (kept_apart_.contains(thread)) return true;
    Descriptor event = open_needed_event(idle_attributes(), thread, -1);
    if (lacks_descriptor(event)) return false;
    kept_apart_[thread] = std::move(event);
    return true;
  }

  static uint64_t lost_by(const Descriptor& event) {
    // The time that it has counted, and what it has lost.
    uint64_t values[2] = {};
    return read(event.get(), values, sizeof values) == sizeof values ? values[1] : 0;
  }

  uint64_t ask_for_losses() const {
    uint64_t lost = lost_by_closed_events_;
    for (const auto* events : {&events_, &fast_events_}) {
      for (const Descriptor& event : *events) lost += lost_by(event);
    }
    return lost;
  }

  // Whatever led to a record before `now`, such as the mapping of its code, is in some ring by `now`.
  void empty_rings() {
    if (gathered_.stacks.size() + gathered_.records.size() * sizeof(KernelRecord) > kMaxBatch) return;
    const Nanos now = monotonic_time();
    const size_t old_count = gathered_.records.size();
    uint64_t lost = 0;
    for (const auto& ring : rings_) {
      if (ring->move_to(gathered_, now, thinner_)) may_have_lost_ = true;
      lost += ring->records_lost();
    }
    lost_ = std::max(lost_, lost);
    const std::span fresh = std::span(gathered_.records).subspan(old_count);
    if (!std::ranges::is_sorted(fresh, {}, &KernelRecord::time))
      std::ranges::stable_sort(fresh, {}, &KernelRecord::time);
    for (const KernelRecord& record : fresh) {
      if (record.kind == KernelRecord::Kind::kStart) thinner_.start_thread();
      if (record.kind == KernelRecord::Kind::kEnd) thinner_.end_thread(record.thread);
      // An exec in a later thread takes over the first one's id.
      if (record.kind != KernelRecord::Kind::kEnd && record.kind != KernelRecord::Kind::kExec) continue;
      for (const auto& ring : rings_) ring->forget(record.thread);
    }
  }

  void empty_when_full() {
    std::vector<pollfd> polled{{quit_.get(), POLLIN, 0}};
    for (const auto& ring : rings_) polled.push_back({ring->handle(), POLLIN, 0});
    while (poll(polled.data(), polled.size(), -1) < 0 || polled[0].revents == 0) {
      const std::lock_guard lock(mutex_);
      empty_rings();
    }
  }

  const Nanos interval_;
  const std::optional<PerfCounter> counter_;
  // Of the fast timers; 1 if there are none.
  int speed_ = 1;
  bool has_given_up_fast_timers_ = false;
  bool sees_system_time_ = false;
  perf_event_attr attributes_{};
  std::vector<std::unique_ptr<PerfRing>> rings_;
  // Those that have a ring, or have turned out not to exist.
  std::set<int> processors_;
  Nanos next_processor_check_ = monotonic_time() + kProcessorCheckPeriod;
  std::vector<Descriptor> events_;
  std::vector<Descriptor> fast_events_;
  size_t events_to_prune_at_ = 0;
  uint64_t lost_by_closed_events_ = 0;
  HashMap<uint64_t, OffBeat> beats_;
  std::map<ThreadId, Descriptor> kept_apart_;
  std::mutex mutex_;
  SampleThinner thinner_{interval_, 1};
  KernelBatch gathered_;
  bool may_have_lost_ = false;
  uint64_t lost_ = 0;
  struct {
    uint64_t lost = 0;
    uint64_t dropped = 0;
    uint64_t throttled = 0;
  } reported_;
  Descriptor quit_;
  std::thread emptier_;
};

}  // namespace

Result<std::unique_ptr<KernelSampler>> open_kernel_sampler(Nanos interval) {
  if (pd_sampled_registers() == 0) return FUNCTIONALITY_NOT_IMPLEMENTED;
  auto sampler = std::make_unique<PerfSampler>(interval);
  if (const Status opened = sampler->open(); !opened) return opened.error();
  return sampler;
}

Result<std::unique_ptr<KernelSampler>> open_counter_sampler(Counter counter, uint64_t period) {
  // Counts come in bursts. At this interval there are no fast timers either.
  constexpr Nanos kIntervalInBurst = 100 * kMicrosecond;
  if (pd_sampled_registers() == 0) return FUNCTIONALITY_NOT_IMPLEMENTED;
  const PerfCounter event{counter, period};
  if (const Status usable = event.check(); !usable) return usable.error();
  auto sampler = std::make_unique<PerfSampler>(kIntervalInBurst, event);
  if (const Status opened = sampler->open(); !opened) return opened.error();
  return sampler;
}

}  // namespace nfr::os
