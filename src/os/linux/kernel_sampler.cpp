#include "runtime/process/kernel_sampler.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <map>
#include <mutex>
#include <thread>

#include "linux/perf_event.hpp"
#include "linux/perf_ring.hpp"
#include "linux/procfs.hpp"
#include "linux/thread_registers.hpp"
#include "posix/descriptor_room.hpp"
#include "runtime/host/helper_thread.hpp"
#include "runtime/host/own_limits.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/shortage.hpp"
#include "utilities/units.hpp"

namespace nfr::os {
namespace {

// The size of a record has 16 bits.
constexpr size_t kMaxStackSize = 65528;
constexpr size_t kMinStackSize = 8 * kKilobyte;
constexpr size_t kMinRingSize = 64 * kKilobyte;
constexpr size_t kMaxRingSize = 4 * kMegabyte;
constexpr size_t kMinSamplesInRing = 8;
// How long a ring should last, and how long it must.
constexpr Nanos kRoomyRing = 150 * kMillisecond;
constexpr Nanos kTightRing = 16 * kMillisecond;
// Beyond this the rings are left to fill, and the kernel counts what it drops.
constexpr size_t kMaxBatch = 32 * kMegabyte;
// PERF_FORMAT_LOST, from Linux 6.0 on.
constexpr uint64_t kReadLosses = 1 << 4;

size_t samples_in(Nanos time, Nanos interval) {
  return std::max(static_cast<size_t>(time / interval), kMinSamplesInRing);
}

// The rings hold some tens of samples. A thread empties them while the recorder reads a debug file or writes
// a dump.
class PerfSampler : public KernelSampler {
 public:
  PerfSampler() = default;
  PerfSampler(const PerfSampler&) = delete;
  ~PerfSampler() override {
    if (!emptier_.joinable()) return;
    eventfd_write(quit_.get(), 1);
    emptier_.join();
  }

  Status open(Nanos interval) {
    perf_event_attr probe = sampling_attributes(interval, kMinStackSize, true);
    probe.disabled = 1;
    sees_system_time_ = static_cast<bool>(open_perf_event(probe, 0, -1));

    size_t size = std::min(std::bit_ceil(samples_in(kRoomyRing, interval) * kMaxStackSize), kMaxRingSize);
    while (!open_rings(size)) {
      if (errno != EPERM && errno != ENOMEM) return last_system_error();
      if ((size /= 2) < kMinRingSize) {
        if (errno == ENOMEM) return last_system_error();
        return Error{.message = "this user has locked all the memory that it may",
                     .remedy = "End another profiler, or raise ulimit -l."};
      }
    }
    const size_t stack = std::clamp(size / samples_in(kTightRing, interval), kMinStackSize, kMaxStackSize);
    attributes_ = sampling_attributes(interval, static_cast<uint32_t>(stack & ~size_t{7}), sees_system_time_);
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

  Status follow(ThreadId thread, bool from_exec) override {
    perf_event_attr attributes = attributes_;
    attributes.disabled = attributes.enable_on_exec = from_exec ? 1 : 0;
    for (const auto& ring : rings_) {
      Descriptor event = open_perf_event(attributes, thread, ring->cpu());
      if (!event && errno == ESRCH) return {};
      if (lacks_descriptor(event)) return too_few_descriptors();
      if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, ring->handle()) != 0)
        return last_system_error();
      events_.push_back(std::move(event));
    }
    return keep_apart(thread) ? Status() : too_few_descriptors();
  }

  void take(KernelBatch& batch) override {
    batch.records.clear();
    batch.stacks.clear();
    const std::lock_guard lock(mutex_);
    empty_rings();
    std::swap(batch, gathered_);
    if (std::exchange(may_have_lost_, false)) lost_ = std::max(lost_, ask_for_losses());
    for (const KernelRecord& record : batch.records) {
      if (record.kind == KernelRecord::Kind::kStart && !keep_apart(record.parent_thread))
        note_shortage(Shortage::kDescriptors);
      if (record.kind == KernelRecord::Kind::kEnd) kept_apart_.erase(record.thread);
    }
    uint64_t lost = lost_;
    for (const auto& ring : rings_) lost += ring->samples_dropped();
    batch.lost_records = lost - std::exchange(lost_reported_, lost);
  }

 private:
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
    std::vector<int> cpus = parse_cpu_list(read_system_file("/sys/devices/system/cpu/online"));
    for (int cpu = 0, count = cpus.empty() ? static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) : 0; cpu < count;
         cpu++)
      cpus.push_back(cpu);
    // The modules need address space more than the rings do.
    if (size > kMinRingSize && !has_address_space(4 * size * cpus.size())) {
      errno = ENOMEM;
      return false;
    }
    for (const int cpu : cpus) {
      rings_.push_back(PerfRing::open(cpu, size));
      if (rings_.back() == nullptr) return false;
    }
    return true;
  }

  // The kernel saves time by swapping the timers of a thread and a child that has inherited them all. What a
  // timer had counted would then end with the child. An event that is not inherited prevents that.
  // False if there is no descriptor for it.
  bool keep_apart(ThreadId thread) {
    if (kept_apart_.contains(thread)) return true;
    Descriptor event = open_perf_event(idle_attributes(), thread, -1);
    if (lacks_descriptor(event)) return false;
    kept_apart_[thread] = std::move(event);
    return true;
  }

  uint64_t ask_for_losses() const {
    uint64_t lost = 0;
    for (const Descriptor& event : events_) {
      // The time that it has counted, and what it has lost.
      uint64_t values[2] = {};
      if (read(event.get(), values, sizeof values) == sizeof values) lost += values[1];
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
      may_have_lost_ = may_have_lost_ || ring->is_nearly_full();
      ring->move_to(gathered_, now);
      lost += ring->records_lost();
    }
    lost_ = std::max(lost_, lost);
    const std::span fresh = std::span(gathered_.records).subspan(old_count);
    if (!std::ranges::is_sorted(fresh, {}, &KernelRecord::time))
      std::ranges::stable_sort(fresh, {}, &KernelRecord::time);
    for (const KernelRecord& record : fresh) {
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

  bool sees_system_time_ = false;
  perf_event_attr attributes_{};
  std::vector<std::unique_ptr<PerfRing>> rings_;
  std::vector<Descriptor> events_;
  std::map<ThreadId, Descriptor> kept_apart_;
  std::mutex mutex_;
  KernelBatch gathered_;
  bool may_have_lost_ = false;
  uint64_t lost_ = 0;
  uint64_t lost_reported_ = 0;
  Descriptor quit_;
  std::thread emptier_;
};

}  // namespace

Result<std::unique_ptr<KernelSampler>> open_kernel_sampler(Nanos interval) {
  if (pd_sampled_registers() == 0) return FUNCTIONALITY_NOT_IMPLEMENTED;
  auto sampler = std::make_unique<PerfSampler>();
  if (const Status opened = sampler->open(interval); !opened) return opened.error();
  return sampler;
}

}  // namespace nfr::os
