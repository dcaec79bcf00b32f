#pragma once

// The ring that carries records from the threads of one process to the recorder.
//
// Both cursors live in one word. That lets the reader rewind an empty ring, so a program touches the same
// few pages again and again, however large the ring is. The reader leaves zeros behind it, so a record
// whose kind is still 0 is being written.

#include <atomic>

#include "runtime/agent/hook_settings.hpp"
#include "transport/brief_children.hpp"
#include "transport/records.hpp"

namespace nfr {

// It stays zeroed unless the agent has hooks.
struct HookControl {
  // How much of the shared memory, at its end, holds the slots of the live heap.
  static constexpr size_t kHeapShare = 8;

  uint32_t has_hooks;
  // None beyond these has been used.
  std::atomic<uint32_t> slots_used;
  // A forked child starts with its parent's blocks. Both are unique in a recording.
  uint64_t heap_id;
  uint64_t parent_heap_id;
  // From the recorder.
  std::atomic<int64_t> settings[kHookSettingCount];
  // What the samples stood for that found no room in the ring, and those that found no slot.
  std::atomic<uint64_t> lost_allocated_bytes;
  std::atomic<uint64_t> lost_wait;
  std::atomic<uint64_t> lost_calls;
  std::atomic<uint64_t> untracked_blocks;
};

struct RingControl {
  static constexpr uint32_t kMagic = 0x6e667221;
  static constexpr uint32_t kVersion = 5;
  // The records start this far into the shared memory.
  static constexpr size_t kSize = 320;

  uint32_t magic;
  uint32_t version;
  uint32_t word_size;

  // From the recorder: the sampling interval, or 0 for no samples at present; and that it has left.
  std::atomic<Nanos> interval;
  std::atomic<uint32_t> closed;
  // The system changes it if the recorder dies. It is 0 until the recorder has taken the ring.
  std::atomic<uint32_t> lifeline;

  // Whether the agent takes the signals of the recorder's timers, and whether the recorder may have any
  // running. Each side sets its own word before it reads the other's.
  std::atomic<uint32_t> welcomes_timers;
  std::atomic<uint32_t> has_timers;
  // From the recorder: what marks those signals.
  std::atomic<uint32_t> timer_tag;

  // What the agent could not deliver.
  std::atomic<uint64_t> lost_bytes;
  std::atomic<Nanos> lost_cpu_time;

  HookControl hooks;
  BriefChildren brief_children;

  std::atomic<uint64_t> cursors;
};
// For 32-bit x86, Clang's is_always_lock_free thinks of unaligned words, which a std::atomic never is.
static_assert(sizeof(RingControl) <= RingControl::kSize &&
              __atomic_always_lock_free(sizeof(uint64_t), nullptr));

// Offsets into the records. Equal when the ring is empty.
struct RingCursors {
  uint32_t write;
  uint32_t read;

  static RingCursors unpack(uint64_t word) {
    return {static_cast<uint32_t>(word >> 32), static_cast<uint32_t>(word)};
  }
  uint64_t pack() const { return uint64_t{write} << 32 | read; }
  size_t used(size_t capacity) const { return write >= read ? write - read : capacity - read + write; }
};

struct RecordHeader {
  static constexpr size_t kAlignment = 8;

  // With this header.
  std::atomic<uint32_t> size;
  std::atomic<RecordKind> kind;
};

}  // namespace nfr
