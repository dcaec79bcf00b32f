#pragma once

#include <deque>

#include "jfr/sources/pipeline.hpp"
#include "transport/hook_records.hpp"

namespace nfr::jfr {

// The chance that a block of this size is sampled. Its size over that is the bytes that it stands for.
double sampling_chance(uint64_t size, double sample_bytes);

// The stacks of one process's sampled blocks. Which of them are live is in the agent's slots.
class HeapLedger {
 public:
  // What a snapshot says besides the blocks.
  struct Moment {
    Nanos time;
    // How far the slots' times are ahead, and when the process began.
    Nanos clock_offset;
    Nanos process_start;
    int64_t sample_bytes;
    std::string_view end;
    std::string_view problem;
  };

  // A forked child has its `parent`'s blocks, but they count as the parent's for as long as that lives.
  explicit HeapLedger(std::shared_ptr<const HeapLedger> parent = nullptr);

  void begin_tracking(Nanos time) { tracked_since_ = std::min(tracked_since_, time); }
  void add(uint32_t slot, uint32_t serial, StackId stack);
  // The slots are not trusted.
  void write_snapshot(std::span<const HeapSlot> slots, RecordedProcess& process, const Moment& moment,
                      Pipeline& pipeline);
  void end() { has_ended_ = true; }

 private:
  struct Block {
    uint32_t serial = 0;
    StackId stack;
  };
  struct Site;

  // Null if its sample has not come.
  StackId stack_of(size_t slot, uint32_t serial) const;
  bool owns_inherited_blocks() const;
  std::vector<Site> read_sites(std::span<const HeapSlot> slots, const Moment& moment) const;

  std::shared_ptr<const HeapLedger> parent_;
  size_t ancestors_ = 0;
  // By slot.
  std::vector<Block> blocks_;
  Nanos tracked_since_ = kForever;
  bool has_ended_ = false;
  bool has_written_ = false;
};

// The ledgers by their agents' ids, for forked children to find.
class HeapLedgers {
 public:
  std::shared_ptr<HeapLedger> open(uint64_t id, uint64_t parent_id);
  // A daemon's parent may end before its child is heard of.
  void keep_for_children(std::shared_ptr<HeapLedger> ended);

 private:
  std::map<uint64_t, std::weak_ptr<HeapLedger>> ledgers_;
  size_t size_to_prune_at_ = 0;
  std::deque<std::shared_ptr<HeapLedger>> ended_;
};

// For a process whose allocations no hook sees.
void write_unseen_heap(ChunkWriter& writer, const RecordedProcess& process, Nanos now,
                       std::string_view problem);

}  // namespace nfr::jfr
