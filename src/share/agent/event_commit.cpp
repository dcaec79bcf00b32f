// Writing events. This runs on the program's time: once a thread has a block, it makes no call but for the
// clock.

#include <bit>

#include "agent/agent_state.hpp"
#include "agent/chains.hpp"
#include "agent/event_state.hpp"
#include "agent/stack_capture.hpp"
#include "runtime/cpu/cycle_counter.hpp"
#include "runtime/cpu/frame_register.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::agent {
namespace {

constexpr size_t kWord = 8;
constexpr size_t kMaxEventStackSize = 64 << 10;
// How long a recorder may stay away before the types are turned off: with full memory, and with any.
constexpr Nanos kPatienceWhenFull = 10 * kSecond;
constexpr Nanos kPatienceWithRoom = kMinute;

struct EventWriter {
  char* start;
  char* next;
  char* end;
  EventBlock* block;
  // A signal handler has to leave the block alone.
  bool is_busy;
  bool has_looked_for_stack;
  Address stack_low;
  Address stack_high;
  agent_port::EventThread thread;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local EventWriter t_writer{};

uint64_t event_time() {
  return g_uses_cycle_counter ? pd_cycle_counter() : static_cast<uint64_t>(os::monotonic_time());
}

void seal(EventWriter& writer) {
  if (writer.block != nullptr)
    writer.block->state.store(EventBlock::State::kSealed, std::memory_order_release);
  writer.block = nullptr;
  writer.start = writer.next = writer.end = nullptr;
}

// The first of `run` free blocks in a row, or kBlocks.
uint32_t take_blocks(uint32_t run) {
  for (uint32_t word = 0; word < std::size(g_events->taken); word++) {
    for (uint64_t taken = g_events->taken[word].load(std::memory_order_relaxed);;) {
      uint64_t starts = ~taken;
      for (uint32_t more = 1; more < run; more++) starts &= ~taken >> more;
      if (starts == 0) break;
      const auto first = static_cast<uint32_t>(std::countr_zero(starts));
      if (g_events->taken[word].compare_exchange_weak(taken, taken | ((uint64_t{1} << run) - 1) << first))
        return word * 64 + first;
    }
  }
  return EventMemory::kBlocks;
}

// A recorder that was killed has left the types on.
void give_up_if_unread(Nanos patience) {
  if (static_cast<uint64_t>(os::monotonic_time()) <
      static_cast<uint64_t>(g_events->heartbeat.load()) + patience)
    return;
  g_events->rules.recordings = 0;
  for (uint32_t index = 0; index < std::min(g_events->type_count.load(), EventMemory::kMaxTypes); index++)
    g_events->switches[index].flags = 0;
  g_events->has_given_up = 1;
}

[[gnu::noinline]] bool next_block(EventWriter& writer, size_t size) {
  seal(writer);
  const auto run = static_cast<uint32_t>((size + EventBlock::kSize - 1) / EventBlock::kSize);
  const uint32_t index = take_blocks(run);
  give_up_if_unread(index == EventMemory::kBlocks ? kPatienceWhenFull : kPatienceWithRoom);
  if (index == EventMemory::kBlocks) return false;
  if (writer.thread.thread == 0) agent_port::watch_thread_end(writer.thread);
  EventBlock& block = g_events->blocks[index];
  // Orders this after the block's last owner, for a sanitizer that cannot see the recorder between the two.
  static_cast<void>(block.state.load(std::memory_order_acquire));
  block.run = run;
  block.used.store(0, std::memory_order_relaxed);
  block.consumed = 0;
  block.ticket = g_events->tickets.fetch_add(1);
  block.process = writer.thread.process;
  block.thread = writer.thread.thread;
  copy_text(block.thread_name, sizeof block.thread_name, writer.thread.name);
  block.state.store(EventBlock::State::kOpen, std::memory_order_release);
  writer.block = &block;
  writer.start = writer.next = g_events->records[index];
  writer.end = writer.start + run * EventBlock::kSize;
  return true;
}

void count_lost(size_t size) {
  g_events->lost_events.fetch_add(1, std::memory_order_relaxed);
  g_events->lost_bytes.fetch_add(size, std::memory_order_relaxed);
}

[[gnu::noinline]] bool passes_throttle(EventSwitch& shared, uint64_t now) {
  const auto window = static_cast<uint32_t>(
      now / std::max<uint64_t>(shared.throttle_window.load(std::memory_order_relaxed), 1));
  for (uint64_t state = shared.throttle_state.load(std::memory_order_relaxed);;) {
    // A thread that was held up may come with the window before.
    const bool is_counted = static_cast<uint32_t>((state >> 32) - window) <= 1;
    if (is_counted && static_cast<uint32_t>(state) >= shared.throttle_count.load(std::memory_order_relaxed))
      break;
    if (shared.throttle_state.compare_exchange_weak(
            state, is_counted ? state + 1 : uint64_t{window} << 32 | 1, std::memory_order_relaxed))
      return true;
  }
  shared.throttled.fetch_add(1, std::memory_order_relaxed);
  return false;
}

template <size_t Size>
void copy_piece(char* to, const char* from) {
  __builtin_memcpy(to, from, Size);
}

// Not memcpy: a call costs more than a short text, and ThreadSanitizer would take a reused block for a race.
[[gnu::always_inline]] inline void copy_string(char* to, const char* from, size_t length) {
  if (length >= kWord) {
    for (size_t at = 0; at + kWord < length; at += kWord) {
      copy_piece<kWord>(to + at, from + at);
      std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    copy_piece<kWord>(to + length - kWord, from + length - kWord);
  } else if (length >= 4) {
    copy_piece<4>(to, from);
    copy_piece<4>(to + length - 4, from + length - 4);
  } else if (length > 0) {
    to[0] = from[0];
    to[length / 2] = from[length / 2];
    to[length - 1] = from[length - 1];
  }
}

struct Commit {
  const EventType& type;
  const nfr_value* values;
  uint64_t start;
  uint64_t end;
};

// How much of a string is kept. `room` is what the event's strings have left.
[[gnu::always_inline]] inline uint32_t kept_length(const nfr_value& value, uint32_t& room) {
  const uint32_t length = std::min(std::min(value.length, EventRecord::kMaxStringLength), room);
  room -= length;
  return length;
}

bool has_text(const nfr_value& value) { return value.kind == NFR_STRING && value.as.text != nullptr; }

[[gnu::noinline]] size_t size_of(const Commit& commit, size_t tail_size) {
  size_t size = sizeof(EventRecord) + commit.type.field_count * kWord + tail_size;
  uint32_t room = 2 * EventRecord::kMaxStringLength;
  for (size_t at = 0; at < commit.type.field_count; at++) {
    if (commit.type.forms[at] == NFR_STRING && has_text(commit.values[at]))
      size += align_up(kept_length(commit.values[at], room), kWord);
  }
  return size;
}

// Returns where the values end, or null if the block cannot hold them and the tail.
[[gnu::always_inline]] inline char* put_values(const EventWriter& writer, const Commit& commit,
                                               size_t tail_size) {
  const uint8_t* const forms = commit.type.forms;
  const size_t count = commit.type.field_count;
  const nfr_value* const values = commit.values;
  ptrdiff_t spare =
      writer.end - writer.next - static_cast<ptrdiff_t>(sizeof(EventRecord) + count * kWord + tail_size);
  if (spare < 0) return nullptr;
  auto* word = reinterpret_cast<uint64_t*>(writer.next + sizeof(EventRecord));
  uint32_t room = 2 * EventRecord::kMaxStringLength;
  for (size_t at = 0; at < count; at++) {
    const nfr_value& value = values[at];
    if (forms[at] != NFR_STRING) {
      *word++ = word_of(value, forms[at]);
    } else if (!has_text(value)) {
      *word++ = EventRecord::kNullString;
    } else {
      const uint32_t length = kept_length(value, room);
      spare -= static_cast<ptrdiff_t>(align_up(length, kWord));
      if (spare < 0) return nullptr;
      *word++ = length | (length < value.length ? EventRecord::kWasCut : 0);
      copy_string(reinterpret_cast<char*>(word), value.as.text, length);
      word += (length + kWord - 1) / kWord;
    }
  }
  return reinterpret_cast<char*>(word);
}

[[gnu::noinline]] char* put_values_in_next_block(EventWriter& writer, const Commit& commit,
                                                 size_t tail_size) {
  return next_block(writer, size_of(commit, tail_size)) ? put_values(writer, commit, tail_size) : nullptr;
}

// `finish(tail)` fills up to `tail_size` bytes behind the values, and says how many it has used.
template <typename Finish>
[[gnu::always_inline]] inline void write_event(const Commit& commit, size_t tail_size, Finish finish) {
  EventWriter& writer = t_writer;
  if (writer.is_busy) [[unlikely]]
    return count_lost(size_of(commit, tail_size));
  writer.is_busy = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  char* end = put_values(writer, commit, tail_size);
  if (end == nullptr) [[unlikely]]
    end = put_values_in_next_block(writer, commit, tail_size);
  if (end != nullptr) [[likely]] {
    end += finish(end);
    *reinterpret_cast<EventRecord*>(writer.next) = {
        static_cast<uint32_t>(end - writer.next), commit.type.index,
        tail_size > 0 ? EventRecord::kHasStack : uint16_t{0}, commit.start, commit.end};
    writer.next = end;
    writer.block->used.store(static_cast<uint32_t>(end - writer.start), std::memory_order_release);
    // The recorder's processor had these lines last.
    constexpr Address kAhead = 512;
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<Address>(end) + kAhead), 1);
  } else {
    count_lost(size_of(commit, tail_size));
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  writer.is_busy = false;
}

[[gnu::noinline]] Address address_in_caller() {
  // Or the compiler would take it for a constant.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return reinterpret_cast<Address>(__builtin_extract_return_addr(__builtin_return_address(0)));
}

// Its variable-sized allocation makes every compiler describe this frame by the frame pointer. So that, and
// an address in here, are all the registers that the unwinder needs.
[[gnu::noinline]] void write_event_with_stack(const Commit& commit) {
  volatile size_t unknown_size = kWord;
  auto* const lowest = static_cast<volatile char*>(__builtin_alloca(unknown_size));
  *lowest = 0;
  EventWriter& writer = t_writer;
  if (!std::exchange(writer.has_looked_for_stack, true))
    agent_port::find_own_stack(writer.stack_low, writer.stack_high);
  const Address bottom = reinterpret_cast<Address>(lowest) & ~Address{kWord - 1};
  // No handler for faults need be installed, since events do not depend on sampling.
  StackRange range = bottom >= writer.stack_low && bottom < writer.stack_high
                         ? range_of_own_stack(bottom, writer.stack_high, kMaxEventStackSize)
                         : range_of_unknown_stack(bottom, kMaxEventStackSize, false);
  range.size &= ~(kWord - 1);
  send_event_chain(commit.end, range);
  const EventStack stack{address_in_caller() & ~Address{kCpuAbi.mode_bits}, bottom,
                         pd_frame_register(__builtin_frame_address(0))};
  write_event(commit, sizeof stack + range.size, [&](char* tail) {
    *reinterpret_cast<EventStack*>(tail) = stack;
    return sizeof stack + copy_stack(tail + sizeof stack, range);
  });
}

}  // namespace

void forget_event_thread() {
  EventWriter& writer = t_writer;
  // The block is the parent's.
  writer.block = nullptr;
  seal(writer);
  writer.thread = {};
}

void on_event_thread_end() {
  seal(t_writer);
  // A later destructor may still commit.
  t_writer.thread = {};
}

}  // namespace nfr::agent

NFR_API nfr_time nfr_now() { return nfr::agent::event_time(); }

NFR_API void nfr_commit(const nfr_event_type* public_type, nfr_time start, const nfr_value* values) {
  using namespace nfr;
  using namespace nfr::agent;
  if (public_type == nullptr) return;
  const auto& type = static_cast<const EventType&>(*public_type);
  if (values == nullptr && type.field_count > 0) return;
  if (type.fire_probe.load(std::memory_order_relaxed) != nullptr) [[unlikely]]
    fire_probe(type, values);
  const uint32_t flags = type.shared != nullptr ? type.shared->flags.load(std::memory_order_relaxed) : 0;
  if (flags == 0 || start == NFR_NOT_BEGUN) return;

  const uint64_t end = event_time();
  const bool is_instant = start == NFR_NOW || type.is_instant;
  const Commit commit{type, values, is_instant ? end : std::min(start, end), end};
  if (end - commit.start < type.shared->threshold.load(std::memory_order_relaxed) && !is_instant) return;
  if (flags != EventSwitch::kEnabled) [[unlikely]] {
    if ((flags & EventSwitch::kThrottled) != 0 && !passes_throttle(*type.shared, end)) return;
    if ((flags & EventSwitch::kWithStack) != 0 && !kCpuAbi.has_register_windows)
      return write_event_with_stack(commit);
  }
  write_event(commit, 0, [](char*) { return size_t{0}; });
}
