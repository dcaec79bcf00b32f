#include "linux/perf_ring.hpp"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <ctime>

#include "linux/perf_event.hpp"
#include "linux/procfs.hpp"
#include "linux/thread_registers.hpp"
#include "runtime/process/clock_offset.hpp"
#include "runtime/shortage.hpp"

namespace nfr::os {

// Reads a record, which may wrap round the end of the ring.
class PerfRing::Cursor {
 public:
  Cursor(ByteSpan ring, uint64_t position, uint64_t end) : ring_(ring), position_(position), end_(end) {}

  size_t remaining() const { return static_cast<size_t>(end_ - position_); }
  // The last `size` bytes, which this cursor then lacks.
  Cursor split_off(size_t size) {
    const uint64_t old_end = std::exchange(end_, end_ - std::min(size, remaining()));
    return {ring_, end_, old_end};
  }

  template <typename Container>
  void append_to(Container& out, size_t size) {
    for (const ByteSpan piece : take(size)) out.insert(out.end(), piece.begin(), piece.end());
  }

  template <typename T>
  T read() {
    T value{};
    auto* next = reinterpret_cast<uint8_t*>(&value);
    for (const ByteSpan piece : take(sizeof value)) next = std::copy(piece.begin(), piece.end(), next);
    return value;
  }

  std::string text() {
    std::string padded;
    append_to(padded, remaining());
    return padded.substr(0, padded.find('\0'));
  }

 private:
  std::array<ByteSpan, 2> take(size_t size) {
    size = std::min(size, remaining());
    const auto start = static_cast<size_t>(position_ & (ring_.size() - 1));
    const size_t first = std::min(size, ring_.size() - start);
    position_ += size;
    return {ring_.subspan(start, first), ring_.first(size - first)};
  }

  ByteSpan ring_;
  uint64_t position_;
  uint64_t end_;
};

namespace {

// It leads a sample, and ends every other record.
struct Origin {
  uint32_t process;
  uint32_t thread;
  uint64_t time;
  uint64_t event;
};

size_t page_size() { return static_cast<size_t>(getpagesize()); }

Nanos own_clock_offset() {
  static const Nanos offset = clock_offset_of(getpid()).value_or(0);
  return offset;
}

Nanos kernel_tick() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return resolution.tv_nsec;
}

template <typename Cursor>
void read_sample(Cursor& in, KernelRecord& record, std::vector<uint8_t>& stacks) {
  record.kind = KernelRecord::Kind::kSample;
  std::vector<Address>* frames = &record.kernel_frames;
  for (auto count = in.template read<uint64_t>(); count > 0 && in.remaining() > 0; count--) {
    const auto pc = in.template read<uint64_t>();
    if (pc < PERF_CONTEXT_MAX) frames->push_back(static_cast<Address>(pc));
    if (pc != PERF_CONTEXT_USER || count == 1) continue;
    // The program's part begins with the interrupted instruction.
    frames = &record.chained_returns;
    in.template read<uint64_t>();
    count--;
  }
  constexpr uint64_t kOwnAbi = sizeof(Address) == 8 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32;
  if (in.template read<uint64_t>() != kOwnAbi) return;
  std::array<uint64_t, 64> values{};
  for (int index = 0, count = std::popcount(pd_sampled_registers()); index < count; index++)
    values[index] = in.template read<uint64_t>();
  pd_frame_from_sample(values, record.top);
  record.has_top = true;

  // Each sample takes the whole room for a stack. How much of it was filled comes last.
  if (in.template read<uint64_t>() == 0) return;
  const auto filled = in.split_off(sizeof(uint64_t)).template read<uint64_t>();
  record.stack_offset = stacks.size();
  in.append_to(stacks, static_cast<size_t>(filled));
  record.stack_size = stacks.size() - record.stack_offset;
}

template <typename Cursor>
void read_mapping(Cursor& in, KernelRecord& record) {
  struct Fields {
    uint32_t process, thread;
    uint64_t start, size, file_offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
  };
  const auto fields = in.template read<Fields>();
  record.kind = KernelRecord::Kind::kMapping;
  record.mapping = {static_cast<Address>(fields.start),
                    static_cast<Address>(fields.start + fields.size),
                    fields.file_offset,
                    code_path(in.text()),
                    fields.inode,
                    makedev(fields.major, fields.minor)};
}

}  // namespace

// It belongs to an event of the recorder's own that counts nothing, so no thread's end can hang it up.
std::unique_ptr<PerfRing> PerfRing::open(int cpu, size_t size) {
  Descriptor owner = open_perf_event(idle_attributes(), 0, cpu);
  if (!owner) return nullptr;
  void* memory = mmap(nullptr, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, owner.get(), 0);
  return memory == MAP_FAILED ? nullptr : std::make_unique<PerfRing>(cpu, std::move(owner), memory, size);
}

PerfRing::PerfRing(int cpu, Descriptor owner, void* memory, size_t size)
    : cpu_(cpu),
      owner_(std::move(owner)),
      control_(static_cast<perf_event_mmap_page*>(memory)),
      data_(static_cast<const uint8_t*>(memory) + page_size(), size),
      clock_offset_(own_clock_offset()) {}

PerfRing::~PerfRing() { munmap(control_, page_size() + data_.size()); }

// The kernel aligns its counters to 8 bytes, which a 32-bit ABI does not promise of their type.
static std::atomic<uint64_t>& as_atomic(__u64& counter) {
  return reinterpret_cast<std::atomic<uint64_t>&>(counter);
}

bool PerfRing::move_to(KernelBatch& batch, Nanos until, SampleThinner& thinner) {
  return read_records(batch, until, &thinner);
}

bool PerfRing::move_to(KernelBatch& batch, Nanos until) { return read_records(batch, until, nullptr); }

bool PerfRing::read_records(KernelBatch& batch, Nanos until, SampleThinner* thinner) {
  const uint64_t head = as_atomic(control_->data_head).load(std::memory_order_acquire);
  const uint64_t old_tail = control_->data_tail;
  uint64_t tail = old_tail;
  while (tail < head) {
    const auto header = Cursor(data_, tail, head).read<perf_event_header>();
    if (header.size < sizeof header) break;
    if (!read_record(header, Cursor(data_, tail + sizeof header, tail + header.size), batch, until, thinner))
      break;
    tail += header.size;
  }
  as_atomic(control_->data_tail).store(tail);
  // Asked last, since the ring may have filled while it was being read.
  return as_atomic(control_->data_head).load() - old_tail + UINT16_MAX >= data_.size();
}

void PerfRing::forget(ThreadId thread) {
  const auto id = static_cast<uint64_t>(thread);
  event_of_thread_.erase({id, 0});
  event_of_thread_.erase({id, 1});
  throttled_since_.erase(id);
}

// The kernel's next tick ends it. If that comes later, the thread has been off the processor meanwhile.
void PerfRing::end_throttling(ThreadId thread, Nanos time) {
  const auto since = throttled_since_.find(static_cast<uint64_t>(thread));
  if (since == throttled_since_.end()) return;
  time_throttled_ += std::clamp<Nanos>(time - since->second, 0, kernel_tick());
  throttled_since_.erase(since);
}

bool PerfRing::is_duplicate(const perf_event_header& header, ThreadId thread, uint64_t event, bool is_fast) {
  if (header.type == PERF_RECORD_LOST || header.type == PERF_RECORD_EXIT) return false;
  return event_of_thread_.try_emplace({static_cast<uint64_t>(thread), is_fast ? 1 : 0}, event)
             .first->second != event;
}

bool PerfRing::read_record(const perf_event_header& header, Cursor in, KernelBatch& batch, Nanos until,
                           SampleThinner* thinner) {
  const bool is_sample = header.type == PERF_RECORD_SAMPLE;
  const auto origin = is_sample ? in.read<Origin>() : in.split_off(sizeof(Origin)).read<Origin>();
  const Nanos time = static_cast<Nanos>(origin.time) + clock_offset_;
  // Far ahead is an offset that could not be read, not a record to wait for.
  if (time > until && time - until < kSecond) return false;
  const bool is_fast = fast_events_.contains(origin.event);
  if (thinner != nullptr && (is_duplicate(header, origin.thread, origin.event, is_fast) ||
                             (is_sample && !thinner->count_tick(origin.thread, cpu_, is_fast))))
    return true;
  if (is_sample && batch.stacks.size() > room_for_stacks_) {
    note_shortage(Shortage::kMemory);
    samples_dropped_++;
    return true;
  }

  KernelRecord record{.time = time, .process = origin.process, .thread = origin.thread};
  if (is_sample && has_control_groups_)
    record.control_group = in.split_off(sizeof(uint64_t)).read<uint64_t>();
  const bool counts = thinner == nullptr || is_fast == thinner->is_fast();
  // A processor's one timer belongs to no thread.
  const uint32_t timer = thinner != nullptr ? origin.thread : 0;
  switch (header.type) {
    case PERF_RECORD_SAMPLE: read_sample(in, record, batch.stacks); break;
    case PERF_RECORD_MMAP2: read_mapping(in, record); break;
    case PERF_RECORD_COMM:
      record.kind = (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0 ? KernelRecord::Kind::kExec
                                                                    : KernelRecord::Kind::kThreadName;
      record.process = in.read<uint32_t>();
      record.thread = in.read<uint32_t>();
      record.name = in.text();
      break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      record.kind = header.type == PERF_RECORD_FORK ? KernelRecord::Kind::kStart : KernelRecord::Kind::kEnd;
      record.process = in.read<uint32_t>();
      record.parent_process = in.read<uint32_t>();
      record.thread = in.read<uint32_t>();
      record.parent_thread = in.read<uint32_t>();
      break;
    case PERF_RECORD_LOST: records_lost_ += in.read<std::array<uint64_t, 2>>()[1]; return true;
    case PERF_RECORD_THROTTLE:
      if (counts) throttled_since_[timer] = time;
      return true;
    case PERF_RECORD_UNTHROTTLE:
      if (counts) end_throttling(timer, time);
      return true;
    default: return true;
  }
  batch.records.push_back(std::move(record));
  return true;
}

}  // namespace nfr::os
