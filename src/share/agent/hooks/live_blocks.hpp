#pragma once

// The sampled blocks that have not been freed. The table is the process's own, and each change is mirrored in
// the slots that the recorder reads. No thread ever waits for another here.

#include "transport/hook_records.hpp"
#include "transport/ring.hpp"

namespace nfr::agent {

struct SampledBlock {
  const void* start;
  BlockKind kind;
  size_t size;
  float sample_bytes;
  Nanos time;
};

struct TrackedBlock {
  uint32_t slot = AllocationRecord::kNoSlot;
  uint32_t serial = 0;
};
// It gets no slot, and is counted, if the table is full.
TrackedBlock track_block(const SampledBlock& block);
void free_pool_blocks(const void* start, size_t size);
// How often the distance between samples has to be doubled, so that the table does not fill.
unsigned crowding_of_live_blocks();

// These three run while the process has one thread. The first fills a new ring's slots, and the others start
// and end the mirroring.
void copy_live_blocks(HookControl& control, std::span<HeapSlot> slots);
void share_live_blocks();
void unshare_live_blocks();

}  // namespace nfr::agent
