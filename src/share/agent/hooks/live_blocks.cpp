#include "agent/hooks/live_blocks.hpp"

#include <algorithm>
#include <bit>

#include "agent/hooks/hook_capture.hpp"

namespace nfr::agent {

alignas(uint32_t) constinit uint8_t g_sampled_in_page[kFilterSize] = {};

namespace {

constexpr uint32_t kSlotBits = 17;
constexpr uint32_t kMaxSlots = 1U << kSlotBits;
// A cache line.
constexpr uint32_t kWays = 16;

struct Entry {
  HeapSlot slot;
  // 0 while the entry is empty or detached.
  std::atomic<Address> start;
  // A mapping's range ends here, even when it has holes.
  Address end;
  BlockKind kind;
};

struct Table {
  // A power of two.
  uint32_t capacity = 0;
  // The lowest free one is taken, so that few pages are touched and the recorder has few to read.
  Entry* entries = nullptr;
  std::atomic<uint64_t>* taken = nullptr;
  // A bit for each entry that is a mapping. Those are found by range, not by the index.
  std::atomic<uint64_t>* mappings = nullptr;
  // 2 * capacity words, each 0, or a slot and above it a few bits of its block's address.
  std::atomic<uint32_t>* index = nullptr;
  size_t size = 0;
};

constinit Table g_table;
constinit std::atomic<uint32_t> g_used;
constinit std::atomic<uint32_t> g_count;
constinit std::atomic<uint32_t> g_mapping_count;
constinit std::atomic<uint32_t> g_serial;
constinit std::span<HeapSlot> g_shared;
constinit bool g_is_shared = false;

void make_table(uint32_t capacity) {
  const size_t size = capacity * (sizeof(Entry) + 2 * sizeof(uint32_t)) + 2 * (capacity / 8);
  auto* index = static_cast<std::atomic<uint32_t>*>(agent_port::map_hook_memory(size));
  if (index == nullptr) return;
  auto* taken = reinterpret_cast<std::atomic<uint64_t>*>(index + size_t{2} * capacity);
  auto* mappings = taken + capacity / 64;
  g_table = {capacity, reinterpret_cast<Entry*>(mappings + capacity / 64), taken, mappings, index, size};
}

uint32_t words_in_use() { return (g_used.load(kRelaxed) + 63) / 64; }

void copy_slot(HeapSlot& to, const HeapSlot& from) {
  to.sample_bytes = from.sample_bytes;
  to.time = from.time;
  to.size = from.size;
  to.live_size = from.live_size;
  to.serial.store(from.serial.load(kRelaxed), std::memory_order_release);
}

void mirror(uint32_t slot) {
  if (!g_is_shared || slot >= g_shared.size() || !is_recording() || !agent_port::may_write_shared_memory())
    return;
  copy_slot(g_shared[slot], g_table.entries[slot].slot);
  std::atomic<uint32_t>& used = hook_control().slots_used;
  for (uint32_t known = used; known <= slot && !used.compare_exchange_weak(known, slot + 1);) continue;
}

uint32_t take_slot() {
  for (uint32_t word = 0; word < g_table.capacity / 64; word++) {
    for (uint64_t taken = g_table.taken[word].load(kRelaxed); ~taken != 0;) {
      const auto bit = static_cast<uint32_t>(std::countr_one(taken));
      if (!g_table.taken[word].compare_exchange_weak(taken, taken | uint64_t{1} << bit)) continue;
      const uint32_t slot = word * 64 + bit;
      for (uint32_t used = g_used; used <= slot && !g_used.compare_exchange_weak(used, slot + 1);) continue;
      g_count++;
      return slot;
    }
  }
  return kNotSampled;
}

void release_slot(uint32_t slot) {
  g_table.entries[slot].slot.serial = 0;
  mirror(slot);
  const uint64_t bit = uint64_t{1} << slot % 64;
  if (g_table.entries[slot].kind == BlockKind::kMapping) {
    g_table.mappings[slot / 64] &= ~bit;
    g_mapping_count--;
  }
  g_count--;
  g_table.taken[slot / 64] &= ~bit;
}

// A counter that is full stays so. It changes as part of its word, since on some CPUs a byte would take
// libatomic.
void count_in_page(Address start, int change) {
  using Word [[gnu::may_alias]] = uint32_t;
  const auto place = reinterpret_cast<Address>(&filter_for(reinterpret_cast<const void*>(start)));
  auto* word = reinterpret_cast<Word*>(place & ~Address{3});
  const auto shift =
      static_cast<unsigned>(8 * (std::endian::native == std::endian::little ? place % 4 : 3 - place % 4));
  for (uint32_t counters = __atomic_load_n(word, __ATOMIC_RELAXED);
       (counters >> shift & UINT8_MAX) != UINT8_MAX;) {
    if (__atomic_compare_exchange_n(word, &counters, counters + (static_cast<uint32_t>(change) << shift),
                                    true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return;
  }
}

// A block is in one of two buckets. The first goes by its neighbourhood, so a small heap touches few pages.
struct Buckets {
  explicit Buckets(Address start) {
    const uint64_t hash = start * uint64_t{0x9e3779b97f4a7c15};
    const uint32_t mask = 2 * g_table.capacity / kWays - 1;
    tag = (static_cast<uint32_t>(hash >> 49) | 1) << kSlotBits;
    both[0] = {g_table.index + (start >> 16 & mask) * kWays, kWays};
    both[1] = {g_table.index + (hash >> 32 & mask) * kWays, kWays};
  }

  uint32_t tag;
  std::span<std::atomic<uint32_t>> both[2];
};

// Releases the slot if there is no room.
bool attach(uint32_t slot, Address start) {
  g_table.entries[slot].start = start;
  const Buckets buckets(start);
  for (const std::span<std::atomic<uint32_t>> bucket : buckets.both) {
    for (std::atomic<uint32_t>& way : bucket) {
      if (uint32_t empty = 0;
          way.load(kRelaxed) != 0 || !way.compare_exchange_strong(empty, buckets.tag | slot))
        continue;
      count_in_page(start, 1);
      return true;
    }
  }
  g_table.entries[slot].start = 0;
  release_slot(slot);
  return false;
}

uint32_t detach(Address start, BlockKind kind) {
  if (g_table.capacity == 0 || start == 0) return kNotSampled;
  const Buckets buckets(start);
  for (const std::span<std::atomic<uint32_t>> bucket : buckets.both) {
    for (std::atomic<uint32_t>& way : bucket) {
      uint32_t word = way.load(std::memory_order_acquire);
      if ((word & ~(kMaxSlots - 1)) != buckets.tag) continue;
      Entry& entry = g_table.entries[word % kMaxSlots];
      if (entry.start != start || entry.kind != kind || !way.compare_exchange_strong(word, 0)) continue;
      entry.end = entry.start.exchange(0);
      count_in_page(start, -1);
      return word % kMaxSlots;
    }
  }
  return kNotSampled;
}

// Calls visit(slot, entry) for each mapping that reaches into the range.
template <typename Visit>
void for_mappings_in(Address start, Address end, Visit visit) {
  for (uint32_t word = 0; word < words_in_use() && g_mapping_count.load(kRelaxed) != 0; word++) {
    for (uint64_t bits = g_table.mappings[word]; bits != 0; bits &= bits - 1) {
      const uint32_t slot = word * 64 + static_cast<uint32_t>(std::countr_zero(bits));
      Entry& entry = g_table.entries[slot];
      const Address first = entry.start;
      if (first != 0 && first < end && start < entry.end && entry.kind == BlockKind::kMapping &&
          entry.start == first)
        visit(slot, entry);
    }
  }
}

}  // namespace

std::span<const char> hook_memory() { return {reinterpret_cast<const char*>(g_table.index), g_table.size}; }

TrackedBlock track_block(const SampledBlock& block) {
  // Its earlier owner has been freed where no hook saw it.
  if (block.kind != BlockKind::kMapping && may_be_sampled(block.start)) on_free(block.start, block.kind);
  const uint32_t slot = take_slot();
  if (slot != kNotSampled) {
    const auto start = reinterpret_cast<Address>(block.start);
    const uint32_t serial = (g_serial += 2) | 1;
    Entry& entry = g_table.entries[slot];
    copy_slot(entry.slot, {serial, block.sample_bytes, block.time, block.size, block.size});
    entry.kind = block.kind;
    entry.end = start + block.size;
    mirror(slot);
    if (block.kind == BlockKind::kMapping) {
      entry.start = start;
      g_mapping_count++;
      g_table.mappings[slot / 64] |= uint64_t{1} << slot % 64;
    }
    if (block.kind == BlockKind::kMapping || attach(slot, start)) return {slot, serial};
  }
  hook_control().untracked_blocks++;
  return {};
}

unsigned crowding_of_live_blocks() {
  constexpr uint32_t kParts = 32;
  const uint32_t parts = g_table.capacity > 0 ? g_count.load(kRelaxed) / (g_table.capacity / kParts) : 0;
  return std::max(parts, kParts / 4) - kParts / 4;
}

void on_free(const void* block, BlockKind kind) {
  settle_block(detach(reinterpret_cast<Address>(block), kind), true);
}

DetachedBlock detach_block(const void* block) {
  return detach(reinterpret_cast<Address>(block), BlockKind::kMalloc);
}

// While a block is detached, `end` keeps its start.
void settle_block(DetachedBlock block, bool is_freed) {
  if (block == kNotSampled) return;
  if (is_freed) return release_slot(block);
  attach(block, g_table.entries[block].end);
}

void free_pool_blocks(const void* start, size_t size) {
  for (uint32_t slot = 0; slot < g_used.load(kRelaxed); slot++) {
    const Address block = g_table.entries[slot].start.load(kRelaxed);
    if (block - reinterpret_cast<Address>(start) < size)
      on_free(reinterpret_cast<const void*>(block), BlockKind::kPool);
  }
}

void on_unmap(const void* start, size_t size) {
  const auto first = reinterpret_cast<Address>(start);
  const Address last = first + size;
  for_mappings_in(first, last, [&](uint32_t slot, Entry& entry) {
    const Address from = entry.start;
    const Address overlap = std::min(last, entry.end) - std::max(first, from);
    if (overlap >= entry.slot.live_size || (first <= from && last >= entry.end)) {
      if (entry.start.exchange(0) != 0) release_slot(slot);
      return;
    }
    entry.slot.live_size -= overlap;
    if (last >= entry.end) entry.end = first;
    if (Address expected = from; first <= from) entry.start.compare_exchange_strong(expected, last);
    mirror(slot);
  });
}

DetachedBlock detach_mapping(const void* start, size_t size) {
  const auto first = reinterpret_cast<Address>(start);
  DetachedBlock found = kNotSampled;
  for_mappings_in(first, first + 1, [&](uint32_t slot, Entry& entry) {
    if (entry.start == first && entry.end <= first + size && found == kNotSampled &&
        entry.start.exchange(0) != 0)
      found = slot;
  });
  return found;
}

void settle_mapping(DetachedBlock mapping, const void* start, size_t size) {
  if (mapping == kNotSampled) return;
  Entry& entry = g_table.entries[mapping];
  entry.slot.live_size = size;
  entry.end = reinterpret_cast<Address>(start) + size;
  entry.start = reinterpret_cast<Address>(start);
  mirror(mapping);
}

void copy_live_blocks(HookControl& control, std::span<HeapSlot> slots) {
  if (g_table.capacity == 0)
    make_table(std::min(static_cast<uint32_t>(std::bit_floor(slots.size())), kMaxSlots));
  g_shared = slots;
  const auto used = static_cast<uint32_t>(std::min<size_t>(g_used, slots.size()));
  for (uint32_t slot = 0; slot < used; slot++) {
    // One that is detached is being freed by a thread which the child does not have.
    if (g_table.entries[slot].start != 0) copy_slot(slots[slot], g_table.entries[slot].slot);
  }
  control.slots_used = used;
}

void share_live_blocks() { g_is_shared = true; }

void unshare_live_blocks() { g_is_shared = false; }

}  // namespace nfr::agent
