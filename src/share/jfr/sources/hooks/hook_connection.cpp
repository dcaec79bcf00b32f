#include "jfr/sources/hooks/hook_connection.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "runtime/machine/clock.hpp"
#include "symbols/symbol_search.hpp"
#include "utilities/text.hpp"
#include "utilities/unicode.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

using Start = CaptureReader::Start;

constexpr double kMaxBytes = 0x1p44;
// malloc itself, and what jemalloc and mimalloc call it where they are linked in beside it.
constexpr std::string_view kAllocatorFunctions[] = {
    "malloc", "je_malloc", "je_mallocx", "_rjem_malloc", "_rjem_mallocx", "mi_malloc", "mi_malloc_aligned"};

// Sizes are rounded to six binary digits, so that a chunk has few of these names.
std::string size_class(BlockKind kind, uint64_t size) {
  constexpr std::string_view kKinds[] = {"malloc", "mmap", "pool"};
  const uint64_t step = std::max<uint64_t>(std::bit_floor(size) / 32, 1);
  return fmt::format("{}[{}]", kKinds[static_cast<size_t>(kind)], (size + step / 2) / step * step);
}

std::string valid_text(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const Character next = first_character(bytes);
    bytes.remove_prefix(next.length);
    append_utf8(text, next.code);
  }
  return text;
}

SharedThreadLabel label_of(RecordedProcess& process, ThreadId inner) {
  return ProcessTable::thread(process, process.thread_ids.outer(inner)).label;
}

template <typename Record, typename Handle>
bool with_capture(ByteSpan bytes, Handle handle) {
  ByteReader in(bytes);
  const auto record = in.native<Record>();
  return in.ok() && record.capture.stack_size <= in.remaining() && handle(record, in.rest());
}

struct SlowCall {
  HookSetting setting;
  Nanos start;
  Nanos duration;
  int64_t result;
  int32_t port;
  std::string name;
};

void write_slow_call(ChunkWriter& writer, const SlowCall& call, PoolKey thread, PoolKey stack) {
  const int64_t bytes = std::max<int64_t>(call.result, 0);
  switch (call.setting) {
    case HookSetting::kFileRead:
      return writer.write(call.start,
                          events::FileRead{call.duration, thread, stack, call.name, bytes, call.result == 0});
    case HookSetting::kFileWrite:
      return writer.write(call.start, events::FileWrite{call.duration, thread, stack, call.name, bytes});
    case HookSetting::kFileSync:
      return writer.write(call.start,
                          events::FileForce{call.duration, thread, stack, call.name, call.result != 0});
    case HookSetting::kSocketRead:
      return writer.write(call.start, events::SocketRead{call.duration, thread, stack, call.name, call.name,
                                                         call.port, 0, bytes, call.result == 0});
    default:
      return writer.write(call.start, events::SocketWrite{call.duration, thread, stack, call.name, call.name,
                                                          call.port, bytes});
  }
}

}  // namespace

HookConnection::HookConnection(RingReader& ring, CaptureReader& captures, HookContext& context)
    : ring_(ring),
      captures_(captures),
      context_(context),
      ledger_(context.ledgers.open(ring.hooks().heap_id, ring.hooks().parent_heap_id)) {}

void HookConnection::on_process_start(Nanos time, Nanos clock_offset) {
  start_time_ = time;
  clock_offset_ = clock_offset;
  if (context_.settings[static_cast<size_t>(HookSetting::kSampleBytes)] != 0) ledger_->begin_tracking(time);
}

// The loader gives the program the first malloc that it finds.
void HookConnection::on_module(const Module& module, RecordedProcess& process, Pipeline& pipeline) {
  if (process.hooks_module) return;
  if (module.name().starts_with("libnfr.so")) process.hooks_module = module.id();
  if (process.hooks_module || !heap_problem_.empty()) return;
  const auto [known, is_new] = context_.allocators.try_emplace(module.id());
  if (const auto found = is_new ? find_defined(module.elf(), kAllocatorFunctions) : std::nullopt)
    known.value() = found->name;
  if (known->second.empty()) return;
  heap_problem_ = fmt::format(
      "{} has an allocator of its own ({}), whose blocks nfr cannot see. Link the allocator as a shared "
      "library, or call nfr_note_alloc from it",
      printable(module.name()), known->second);
  if (is_new && pipeline.settings[TypeId::kObjectAllocationSample].enabled)
    pipeline.losses.write_problem(os::monotonic_time(), heap_problem_);
}

void HookConnection::apply_settings() {
  for (size_t index = 0; index < kHookSettingCount; index++)
    ring_.hooks().settings[index].store(context_.settings[index], std::memory_order_relaxed);
  if (context_.settings[static_cast<size_t>(HookSetting::kSampleBytes)] != 0)
    ledger_->begin_tracking(os::monotonic_time());
}

std::span<const HeapSlot> HookConnection::heap_slots() const {
  return {reinterpret_cast<const HeapSlot*>(ring_.heap_slots().data()),
          ring_.heap_slots().size() / sizeof(HeapSlot)};
}

template <typename Record>
std::optional<LockWriter::Event> HookConnection::lock_event(const Record& record, Nanos time, ByteSpan stack,
                                                            RecordedProcess& process, Pipeline& pipeline) {
  if (record.kind > LockKind::kFutex || record.weight <= 0 || record.weight > 10000 * kDay)
    return std::nullopt;
  return LockWriter::Event{record.lock,
                           record.kind,
                           captures_.plausible(time),
                           record.weight,
                           label_of(process, record.capture.thread),
                           captures_.resolve(record.capture, stack, Start::kInHook, process, pipeline)};
}

bool HookConnection::handle(RecordKind kind, ByteSpan bytes, RecordedProcess& process, Pipeline& pipeline) {
  const bool wants_locks = pipeline.settings[TypeId::kJavaMonitorEnter].enabled;
  switch (kind) {
    case RecordKind::kAllocation:
      return with_capture<AllocationRecord>(bytes, [&](const auto& record, ByteSpan stack) {
        return on_allocation(record, stack, process, pipeline);
      });
    case RecordKind::kLockWait:
      return with_capture<LockWaitRecord>(bytes, [&](const auto& record, ByteSpan stack) {
        const auto wait = lock_event(record, record.start, stack, process, pipeline);
        // A lock in shared memory may be held by another process, whose threads are not in this table.
        const auto holder = record.holder > 0 ? process.threads.find(process.thread_ids.outer(record.holder))
                                              : process.threads.end();
        if (wait && wants_locks)
          locks_.write_wait(*wait, holder != process.threads.end() ? holder->second.label : nullptr, process,
                            pipeline);
        return wait.has_value();
      });
    case RecordKind::kLockRelease:
      return with_capture<LockReleaseRecord>(bytes, [&](const auto& record, ByteSpan stack) {
        const auto release = lock_event(record, record.capture.time, stack, process, pipeline);
        if (release && wants_locks) locks_.write_release(*release, process, pipeline);
        return release.has_value();
      });
    case RecordKind::kSlowCall:
      return with_capture<SlowCallRecord>(bytes, [&](const auto& record, ByteSpan stack) {
        return on_slow_call(record, stack, process, pipeline);
      });
    default: return false;
  }
}

bool HookConnection::on_allocation(const AllocationRecord& record, ByteSpan stack, RecordedProcess& process,
                                   Pipeline& pipeline) {
  const bool is_sound = record.size > 0 && static_cast<double>(record.size) < kMaxBytes &&
                        record.sample_bytes >= 1 && record.sample_bytes < kMaxBytes;
  if (!is_sound || record.kind > BlockKind::kPool) return false;
  const StackId site = captures_.resolve(record.capture, stack, Start::kInAllocator, process, pipeline);
  if (record.slot < heap_slots().size()) ledger_->add(record.slot, record.serial, site);
  if (!pipeline.settings[TypeId::kObjectAllocationSample].enabled) return true;
  const int64_t weight =
      std::llround(static_cast<double>(record.size) / sampling_chance(record.size, record.sample_bytes));
  pipeline.stacks.with_keys(
      site, LeafPlace::kInStack,
      [&writer = pipeline.writer, weight, time = captures_.plausible(record.capture.time), kind = record.kind,
       size = record.size,
       thread = label_of(process, record.capture.thread)](const Stack&, const StackKeys& keys) {
        writer.write(time,
                     events::ObjectAllocationSample{thread->key(writer), keys.stack,
                                                    writer.constants().type(size_class(kind, size)), weight});
      });
  return true;
}

bool HookConnection::on_slow_call(const SlowCallRecord& record, ByteSpan stack, RecordedProcess& process,
                                  Pipeline& pipeline) {
  if (record.setting < HookSetting::kFileRead || record.setting > HookSetting::kSocketWrite) return false;
  const StackId site = captures_.resolve(record.capture, stack, Start::kInHook, process, pipeline);
  if (context_.settings[static_cast<size_t>(record.setting)] == 0) return true;
  const Nanos start = captures_.plausible(record.start);
  SlowCall call{
      record.setting, start,       std::max<Nanos>(captures_.plausible(record.end) - start, 0),
      record.result,  record.port, valid_text(c_string(as_bytes({record.name, sizeof record.name})))};
  if (call.name.empty()) call.name = fmt::format("[descriptor {}]", record.descriptor);
  pipeline.stacks.with_keys(
      site, LeafPlace::kInStack,
      [&writer = pipeline.writer, call = std::move(call), thread = label_of(process, record.capture.thread)](
          const Stack&, const StackKeys& keys) {
        write_slow_call(writer, call, thread->key(writer), keys.stack);
      });
  return true;
}

void HookConnection::report_losses(Pipeline& pipeline) {
  const auto take = [](std::atomic<uint64_t>& counter) {
    return counter.load(std::memory_order_relaxed) != 0 ? std::min(counter.exchange(0), uint64_t{1} << 62)
                                                        : 0;
  };
  const auto tell = [&](const std::string& text) {
    pipeline.losses.write_problem(os::monotonic_time(), text);
  };
  HookControl& control = ring_.hooks();
  if (const uint64_t bytes = take(control.lost_allocated_bytes))
    tell(fmt::format("the ring was full, so about {} of allocations have no sample", format_size(bytes)));
  if (const uint64_t wait = take(control.lost_wait))
    tell(fmt::format("the ring was full, so {} of waits for locks have no event",
                     format_duration(static_cast<Nanos>(wait))));
  if (const uint64_t calls = take(control.lost_calls))
    tell(fmt::format("the ring was full, so events are missing for {}", count_of(calls, "slow call")));
  if (const uint64_t blocks = take(control.untracked_blocks))
    tell(fmt::format("the agent's table was full, so the live heap lacks {}",
                     count_of(blocks, "sampled block")));
}

void HookConnection::write_heap(RecordedProcess& process, std::string_view end, Pipeline& pipeline) {
  const EventSetting& samples = pipeline.settings[TypeId::kObjectAllocationSample];
  if (!samples.enabled) return;
  const std::span<const HeapSlot> slots = heap_slots();
  ledger_->write_snapshot(
      slots.first(std::min<size_t>(ring_.hooks().slots_used, slots.size())), process,
      {os::monotonic_time(), clock_offset_, start_time_, samples.limit, end, heap_problem_}, pipeline);
}

void HookConnection::end_heap(bool has_forked) {
  ledger_->end();
  if (has_forked) context_.ledgers.keep_for_children(ledger_);
}

}  // namespace nfr::jfr
