#pragma once

#include <linux/perf_event.h>

#include "linux/sample_thinner.hpp"
#include "posix/descriptor.hpp"
#include "runtime/memory_reserve.hpp"
#include "runtime/process/kernel_sampler.hpp"
#include "utilities/hash_map.hpp"

namespace nfr::os {

// The buffer that all the events of one processor write to.
class PerfRing {
 public:
  // `size` is a power of two. Null, with errno set, when it fails.
  static std::unique_ptr<PerfRing> open(int cpu, size_t size);
  PerfRing(int cpu, Descriptor owner, void* memory, size_t size);
  PerfRing(const PerfRing&) = delete;
  ~PerfRing();

  int cpu() const { return cpu_; }
  // Ready when half of it has been written since it last was.
  int handle() const { return owner_.get(); }
  // The kernel tells of them only with the next record that finds room.
  uint64_t records_lost() const { return records_lost_; }
  // For lack of memory.
  uint64_t samples_dropped() const { return samples_dropped_; }
  // How long the kernel has held back the timers that count, because they fired more often than it allows.
  Nanos time_throttled() const { return time_throttled_; }
  // The event with this id is one of the thinner's fast timers.
  void add_fast_event(uint64_t event) { fast_events_[event] = true; }
  // Appends the records up to `until`, less the ticks that the thinner leaves out, and frees their room.
  // True if it may have had no room for a record since the last call.
  bool move_to(KernelBatch& batch, Nanos until, SampleThinner& thinner);
  // The same for the ring of one event that samples a whole processor.
  bool move_to(KernelBatch& batch, Nanos until);
  // Its samples have PERF_SAMPLE_CGROUP.
  void expect_control_groups() { has_control_groups_ = true; }
  // The id has ended, or has been given out anew.
  void forget(ThreadId thread);

 private:
  class Cursor;

  bool read_records(KernelBatch& batch, Nanos until, SampleThinner* thinner);
  bool read_record(const perf_event_header& header, Cursor in, KernelBatch& batch, Nanos until,
                   SampleThinner* thinner);
  bool is_duplicate(const perf_event_header& header, ThreadId thread, uint64_t event, bool is_fast);
  void end_throttling(ThreadId thread, Nanos time);

  int cpu_;
  Descriptor owner_;
  perf_event_mmap_page* control_;
  ByteSpan data_;
  // Records have the machine's time, even if the recorder is in a time namespace.
  Nanos clock_offset_;
  bool has_control_groups_ = false;
  uint64_t records_lost_ = 0;
  // Beyond this many bytes of stacks in a batch, samples are lost. The other records still come.
  size_t room_for_stacks_ = buffer_size_within_limits(SIZE_MAX);
  uint64_t samples_dropped_ = 0;
  // A thread that began while its parent was being attached to has an event of its own and an inherited one.
  // The first to speak counts. By thread, and whether the event is fast.
  HashMap<std::pair<uint64_t, uint64_t>, uint64_t> event_of_thread_;
  HashMap<uint64_t, bool> fast_events_;
  // By thread.
  HashMap<uint64_t, Nanos> throttled_since_;
  Nanos time_throttled_ = 0;
};

}  // namespace nfr::os
