#include "runtime/memory_reserve.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include "runtime/host/memory_hints.hpp"
#include "runtime/host/own_limits.hpp"
#include "runtime/shortage.hpp"
#include "utilities/units.hpp"

namespace nfr::os {
namespace {

constexpr uint64_t kMinReserveSize = 256 * kKilobyte;
constexpr uint64_t kMaxReserveSize = 4 * kMegabyte;
constexpr uint64_t kReservesInLimit = 32;
constexpr uint64_t kNoLimit = UINT64_MAX;

// 0 until it is held.
constinit std::atomic<size_t> g_reserve_size = 0;
constinit std::atomic<void*> g_reserve = nullptr;
constinit std::atomic<bool> g_is_exhausted = false;

// As a new-handler, it makes operator new try again by returning.
void spend_reserve() {
  note_shortage(Shortage::kMemory);
  void* block = g_reserve.exchange(nullptr);
  if (block == nullptr) throw std::bad_alloc();
  std::free(block);
}

// Only malloc knows what it has free. The block is never touched.
bool malloc_has(uint64_t size) {
  void* volatile block = size < SIZE_MAX / 2 ? std::malloc(static_cast<size_t>(size)) : nullptr;
  const bool has = block != nullptr;
  std::free(block);
  return has;
}

uint64_t memory_limit() {
  const OwnLimits limits = own_limits();
  return std::min(limits.address_space.value_or(kNoLimit), limits.data.value_or(kNoLimit));
}

uint64_t with_room_to_spare(uint64_t size) { return std::min<uint64_t>(size, SIZE_MAX / 2) + g_reserve_size; }

bool noted(bool fits) {
  if (!fits) note_shortage(Shortage::kMemory);
  return fits;
}

}  // namespace

void hold_memory_reserve() {
  if (g_reserve_size != 0) return;
  const uint64_t limit = memory_limit();
  if (limit != kNoLimit) prepare_for_little_memory();
  g_reserve_size =
      static_cast<size_t>(std::clamp(limit / kReservesInLimit, kMinReserveSize, kMaxReserveSize));
  g_reserve = std::malloc(g_reserve_size);
  noted(g_reserve != nullptr);
  std::set_new_handler(spend_reserve);
}

size_t memory_reserve_size() { return g_reserve_size; }

bool is_memory_short() { return g_reserve == nullptr && g_reserve_size != 0; }

bool renew_memory_reserve() {
  if (!is_memory_short()) return true;
  // With less to spare, it would be spent again in the next round.
  if (!g_is_exhausted && malloc_has(g_reserve_size + g_reserve_size / 2))
    g_reserve = std::malloc(g_reserve_size);
  return !is_memory_short();
}

void note_memory_exhausted() {
  note_shortage(Shortage::kMemory);
  g_is_exhausted = true;
  std::free(g_reserve.exchange(nullptr));
}

bool is_memory_exhausted() { return g_is_exhausted; }

size_t buffer_size_within_limits(size_t usual) {
  return static_cast<size_t>(std::min<uint64_t>(usual, memory_limit() / kReservesInLimit));
}

// Without a limit it does not try, since a large block that is freed makes malloc keep more.
bool may_allocate(uint64_t size) {
  return g_reserve_size == 0 || memory_limit() == kNoLimit || noted(malloc_has(with_room_to_spare(size)));
}

bool may_map(uint64_t size) {
  return g_reserve_size == 0 || noted(has_address_space(static_cast<size_t>(with_room_to_spare(size))));
}

}  // namespace nfr::os
