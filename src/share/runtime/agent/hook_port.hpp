#pragma once

// The seam inside libnfr for its hooks: the wrappers of a program's allocator, locks and I/O. They exist only
// in a second build of the library, so that a recording which wants none pays for none. What is inline here
// runs on every wrapped call.

#include <atomic>

#include "runtime/agent/agent_port.hpp"
#include "runtime/agent/hook_settings.hpp"

namespace nfr {

enum class BlockKind : uint32_t { kMalloc, kMapping, kPool };
enum class LockKind : uint32_t { kMutex, kReadWrite, kFutex };

enum class DescriptorKind : uint32_t { kOther, kFile, kSocket };
// Of a path or a peer.
inline constexpr size_t kIoNameSize = 1024;

// What the port calls. The shared code implements it.
namespace agent {

// These four are in both builds.
extern const bool kHasHooks;
// With the recorder's invitation, before on_process_start in a new program.
void prepare_hooks(const char* invitation);
// Once the process has its ring, and its thread can be captured.
void start_hooks();
// Where the hooks' own tables lie, if they have any.
std::span<const char> hook_memory();

#pragma GCC visibility push(hidden)

// All zeros while there is no recorder.
extern constinit const std::atomic<int64_t>* g_hook_settings;
inline int64_t hook_setting(HookSetting setting) {
  return g_hook_settings[static_cast<size_t>(setting)].load(std::memory_order_relaxed);
}

// It changes with every allocation that is counted.
struct HeapCountdown {
  size_t bytes_until_check;
  size_t checks;

  bool operator==(const HeapCountdown&) const = default;
};
[[gnu::tls_model("initial-exec")]] extern constinit thread_local HeapCountdown t_heap;
// True, and the bytes are counted, if an allocation of this size needs no look.
inline bool passes_unsampled(size_t size) {
  if (size >= t_heap.bytes_until_check) [[unlikely]]
    return false;
  t_heap.bytes_until_check -= size;
  return true;
}
// For one that has not passed. `block` is null if it has failed.
void on_allocation(const void* block, size_t size, BlockKind kind);

// Counts the sampled blocks that start in each page. Neighbouring pages share a cache line.
inline constexpr size_t kFilterSize = size_t{1} << 18;
extern constinit uint8_t g_sampled_in_page[kFilterSize];
inline uint8_t& filter_for(const void* block) {
  return g_sampled_in_page[(reinterpret_cast<Address>(block) >> 12) % kFilterSize];
}
inline bool may_be_sampled(const void* block) {
  return __atomic_load_n(&filter_for(block), __ATOMIC_RELAXED) != 0;
}

// Before the block is freed, since another thread may get its address at once.
void on_free(const void* block, BlockKind kind);
// The same in two steps, for a call that may fail to free it.
using DetachedBlock = uint32_t;
inline constexpr DetachedBlock kNotSampled = ~DetachedBlock{0};
DetachedBlock detach_block(const void* block);
void settle_block(DetachedBlock block, bool is_freed);

// Before the range is unmapped.
void on_unmap(const void* start, size_t size);
DetachedBlock detach_mapping(const void* start, size_t size);
void settle_mapping(DetachedBlock mapping, const void* start, size_t size);

// Not 0 for the locks that have lately been waited for, and for some others.
inline constexpr size_t kContentionSlots = 1024;
extern constinit uint8_t g_contended[kContentionSlots];
inline size_t contention_slot(const void* lock) {
  return (reinterpret_cast<Address>(lock) * uint64_t{0x9e3779b97f4a7c15}) >> 54;
}
inline bool may_be_contended(const void* lock) {
  return __atomic_load_n(&g_contended[contention_slot(lock)], __ATOMIC_RELAXED) != 0;
}

struct Contention;
struct LockWait {
  const void* lock;
  LockKind kind;
  // As the lock itself tells; 0 if it does not.
  ThreadId owner;
  Nanos start = 0;
  Contention* contention = nullptr;
};
void begin_wait(LockWait& wait);
void end_wait(const LockWait& wait);
// Just before a lock that may be contended is released. The result, if not 0, goes to after_release once the
// waiters are free to go on.
Nanos before_release(const void* lock);
void after_release(const void* lock, LockKind kind, Nanos waited);

struct SlowCall {
  // One of the thresholds, as if the descriptor were a file's.
  HookSetting setting;
  int descriptor;
  Nanos start;
  Nanos end;
  // What it returned; for a sync, whether that includes the metadata.
  int64_t result;
};
void on_slow_call(const SlowCall& call);

#pragma GCC visibility pop

}  // namespace agent

// What the shared code calls. The port implements it.
namespace agent_port {

// False in a child that has copied the agent's memory without fork(), and so shares its parent's ring.
bool may_write_shared_memory();
bool may_read_clock();
// Cheaply; 0 if it is not known.
ThreadId hooked_thread_id();
// Zeroed, and the process's own. Null on failure.
void* map_hook_memory(size_t size);
void before_hooks_start();

DescriptorKind kind_of_descriptor(int descriptor);
// A file's path, or the address of a socket's peer, whose port it returns. The name is zeroed, and stays so
// if there is none.
int name_descriptor(int descriptor, DescriptorKind kind, char (&name)[kIoNameSize]);

}  // namespace agent_port
}  // namespace nfr
