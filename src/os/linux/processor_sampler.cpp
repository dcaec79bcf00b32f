#include "linux/processor_sampler.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <mutex>

#include "linux/filtered_call.hpp"
#include "linux/online_processors.hpp"
#include "linux/perf_event.hpp"
#include "linux/perf_ring.hpp"
#include "linux/procfs.hpp"
#include "linux/thread_registers.hpp"
#include "runtime/host/helper_thread.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/access.hpp"
#include "utilities/off_beat.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::os {
namespace {

class PerProcessorSampler final : public ProcessorSampler {
 public:
  explicit PerProcessorSampler(Nanos interval) : interval_(interval) {}
  PerProcessorSampler(const PerProcessorSampler&) = delete;
  ~PerProcessorSampler() override {
    if (!emptier_.joinable()) return;
    eventfd_write(quit_.get(), 1);
    emptier_.join();
  }

  Status open(const Descriptor& group) {
    known_processors_ = online_processors();
    if (known_processors_.empty()) return Error{"the system lists no processor"};
    const int first = *known_processors_.begin();
    const int refused = error_of([&] { return bool(open_processor_event(attributes(0), first, group)); });
    if (refused != 0 && refused != ENODEV && refused != EINVAL) return refusal(refused, bool(group));
    // The group of a sample is there from Linux 5.7 on.
    perf_event_attr probe = attributes(0);
    probe.sample_type |= kSampleControlGroup;
    has_groups_ = bool(open_processor_event(probe, first, group));

    size_t size = std::min(std::bit_ceil(samples_in(kRoomyTime) * kLargestStack), kLargestRing);
    while (!open_rings(size)) {
      if (errno != EPERM && errno != ENOMEM) return last_system_error();
      if ((size /= 2) >= kSmallestRing) continue;
      return Error{.message = "nfr may not lock the memory for a ring on each processor",
                   .remedy = "Give it CAP_IPC_LOCK, or raise ulimit -l."};
    }
    const size_t stack = std::clamp(size / samples_in(kTightTime), kSmallestStack, kLargestStack);
    if (Status started = start_timers(attributes(stack), group); !started) return started;
    quit_ = Descriptor(eventfd(0, EFD_CLOEXEC));
    if (!quit_) return last_system_error();
    // Without it the rings are still emptied in each round, and the kernel counts what it drops.
    static_cast<void>(start_helper_thread(emptier_, "nfr-rings", [this] { empty_when_full(); }));
    return {};
  }

  void take(KernelBatch& batch) override {
    batch.records.clear();
    batch.stacks.clear();
    const std::lock_guard lock(mutex_);
    empty_rings();
    std::swap(batch, gathered_);
    uint64_t lost = 0;
    Nanos throttled = 0;
    for (const Processor& processor : processors_) {
      lost += processor.ring->records_lost() + processor.ring->samples_dropped();
      throttled += processor.ring->time_throttled();
    }
    const auto refused = static_cast<uint64_t>(throttled / interval_);
    batch.lost_records = lost - std::exchange(lost_, lost);
    batch.throttled_samples = refused - std::exchange(throttled_, refused);
    if (batch.throttled_samples > 0)
      batch.throttling_reason = "the kernel throttled sampling, so use a longer interval";
    batch.lacks_processor = has_new_processor();
  }

 private:
  struct Processor {
    std::unique_ptr<PerfRing> ring;
    OffBeat beat;
    Descriptor timer;
  };

  // PERF_SAMPLE_CGROUP, which not all headers have.
  static constexpr uint64_t kSampleControlGroup = 1 << 21;
  // The size of a record has 16 bits.
  static constexpr size_t kLargestStack = 65528;
  static constexpr size_t kSmallestStack = 8 * kKilobyte;
  static constexpr size_t kSmallestRing = 64 * kKilobyte;
  static constexpr size_t kLargestRing = 4 * kMegabyte;
  // How long a ring should last, and how long it must.
  static constexpr Nanos kRoomyTime = 150 * kMillisecond;
  static constexpr Nanos kTightTime = 16 * kMillisecond;
  // Beyond this the rings are left to fill, and the kernel counts what it drops.
  static constexpr size_t kLargestBatch = 32 * kMegabyte;

  size_t samples_in(Nanos time) const { return std::max<size_t>(static_cast<size_t>(time / interval_), 8); }

  perf_event_attr attributes(size_t stack_size) const {
    perf_event_attr wanted = sampling_attributes(OffBeat::period_for(interval_),
                                                 static_cast<uint32_t>(stack_size & ~size_t{7}), true);
    wanted.config = PERF_COUNT_SW_CPU_CLOCK;
    wanted.inherit = 0;
    wanted.exclude_idle = wanted.disabled = 1;
    if (has_groups_) wanted.sample_type |= kSampleControlGroup;
    return wanted;
  }

  static Error refusal(int error, bool is_of_group) {
    if (is_of_group && error == ENOENT) {
      return {.message = "the group has been removed, or perf events belong to version 1 of cgroups here",
              .remedy = "In the second case, use --all or --name."};
    }
    const std::string setting = read_system_file("/proc/sys/kernel/perf_event_paranoid");
    const int paranoia = parse_number<int>(trim(setting)).value_or(0);
    // Debian's kernels have a level of their own, at which no lesser capability counts.
    const bool needs_admin = error == EACCES && paranoia > 2;
    if (const Access access = kernel_sampler_access(std::nullopt); !access.is_usable() && !needs_admin)
      return {.message = access.cause, .remedy = access.remedy};
    errno = error;
    if (error != EACCES && error != EPERM) return last_system_error();
    return {.message = fmt::format("sampling by processor takes {}, since kernel.perf_event_paranoid is {}",
                                   needs_admin ? "CAP_SYS_ADMIN" : "CAP_PERFMON", paranoia),
            .remedy = std::string("Run nfr as root or with that capability, outside any user namespace. ") +
                      (needs_admin ? "At 2, CAP_PERFMON is enough."
                                   : "Before Linux 5.8 it is CAP_SYS_ADMIN. -p and --name need neither.")};
  }

  bool open_rings(size_t size) {
    processors_.clear();
    for (const int cpu : known_processors_) {
      if (std::unique_ptr<PerfRing> ring = PerfRing::open(cpu, size)) {
        if (has_groups_) ring->expect_control_groups();
        processors_.push_back({std::move(ring), OffBeat(static_cast<uint32_t>(cpu))});
      } else if (errno != EINVAL && errno != ENODEV) {
        // Those two say that the kernel has no such processor.
        return false;
      }
    }
    return !processors_.empty();
  }

  Status start_timers(const perf_event_attr& wanted, const Descriptor& group) {
    for (Processor& processor : processors_) {
      processor.timer = open_processor_event(wanted, processor.ring->cpu(), group);
      if (!processor.timer && errno == ENODEV) continue;
      if (!processor.timer) return refusal(errno, bool(group));
      if (ioctl(processor.timer.get(), PERF_EVENT_IOC_SET_OUTPUT, processor.ring->handle()) != 0 ||
          ioctl(processor.timer.get(), PERF_EVENT_IOC_ENABLE, 0) != 0)
        return last_system_error();
    }
    return {};
  }

  bool has_new_processor() {
    const Nanos now = monotonic_time();
    if (now < next_processor_check_) return false;
    next_processor_check_ = now + std::max(kSecond, 100 * interval_);
    return std::ranges::any_of(listed_processors(), [&](int cpu) {
      return known_processors_.insert(cpu).second && open_perf_event(idle_attributes(), 0, cpu);
    });
  }

  // Whatever led to a record before `now`, such as the mapping of its code, is in some ring by `now`.
  void empty_rings() {
    std::vector<KernelRecord>& records = gathered_.records;
    if (gathered_.stacks.size() + records.size() * sizeof(KernelRecord) > kLargestBatch) return;
    const Nanos now = monotonic_time();
    const auto old_count = std::ssize(records);
    for (Processor& processor : processors_) {
      const auto count = std::ssize(records);
      processor.ring->move_to(gathered_, now);
      const auto is_surplus = [&](const KernelRecord& record) {
        return record.kind == KernelRecord::Kind::kSample && !processor.beat.is_sample();
      };
      records.erase(std::remove_if(records.begin() + count, records.end(), is_surplus), records.end());
    }
    std::ranges::stable_sort(records.begin() + old_count, records.end(), {}, &KernelRecord::time);
  }

  void empty_when_full() {
    std::vector<pollfd> polled{{quit_.get(), POLLIN, 0}};
    for (const Processor& processor : processors_) polled.push_back({processor.ring->handle(), POLLIN, 0});
    while (poll(polled.data(), polled.size(), -1) < 0 || polled[0].revents == 0) {
      const std::lock_guard lock(mutex_);
      empty_rings();
    }
  }

  const Nanos interval_;
  bool has_groups_ = false;
  std::vector<Processor> processors_;
  // Those that have a ring, or have turned out not to exist.
  std::set<int> known_processors_;
  Nanos next_processor_check_ = 0;
  std::mutex mutex_;
  KernelBatch gathered_;
  // As far as they have been reported.
  uint64_t lost_ = 0;
  uint64_t throttled_ = 0;
  Descriptor quit_;
  std::thread emptier_;
};

}  // namespace

Result<std::unique_ptr<ProcessorSampler>> open_processor_sampler(Nanos interval,
                                                                 const Descriptor& control_group) {
  if (pd_sampled_registers() == 0) return FUNCTIONALITY_NOT_IMPLEMENTED;
  auto sampler = std::make_unique<PerProcessorSampler>(interval);
  if (const Status opened = sampler->open(control_group); !opened) return opened.error();
  return sampler;
}

}  // namespace nfr::os
