#pragma once

// What the agent's hooks tell the recorder. Changing any layout here needs a new RingControl::kVersion.

#include <atomic>

#include "runtime/agent/hook_port.hpp"
#include "transport/records.hpp"

namespace nfr {

// A sampled block that has not been freed. The slots lie behind the ring, and a free only clears one. So no
// free can be lost, and the recorder can read the heap of a process that has been killed.
struct HeapSlot {
  // Tells apart the blocks that have had the slot; 0 while it is empty. It is written last.
  std::atomic<uint32_t> serial;
  // The mean distance between samples, when this one was taken.
  float sample_bytes;
  Nanos time;
  uint64_t size;
  // Differs for a mapping that has been unmapped in part, or has grown.
  uint64_t live_size;
};

struct AllocationRecord {
  static constexpr RecordKind kKind = RecordKind::kAllocation;
  static constexpr uint32_t kNoSlot = ~uint32_t{0};
  uint64_t size;
  float sample_bytes;
  BlockKind kind;
  uint32_t slot;
  uint32_t serial;
  CapturedStack capture;
};

struct LockWaitRecord {
  static constexpr RecordKind kKind = RecordKind::kLockWait;
  Address lock;
  LockKind kind;
  ThreadId holder;
  Nanos start;
  // The wait's own length, or what it stands for if it was sampled.
  Nanos weight;
  CapturedStack capture;
};

struct LockReleaseRecord {
  static constexpr RecordKind kKind = RecordKind::kLockRelease;
  Address lock;
  LockKind kind;
  Nanos weight;
  CapturedStack capture;
};

struct SlowCallRecord {
  static constexpr RecordKind kKind = RecordKind::kSlowCall;
  HookSetting setting;
  int32_t descriptor;
  int32_t port;
  Nanos start;
  Nanos end;
  int64_t result;
  char name[kIoNameSize];
  CapturedStack capture;
};

}  // namespace nfr
