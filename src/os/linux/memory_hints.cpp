#include "runtime/host/memory_hints.hpp"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/host/own_limits.hpp"
#include "utilities/bytes.hpp"

namespace nfr::os {
namespace {

constexpr size_t kStackInUse = 512 << 10;

// A stack that cannot grow is a SIGSEGV, which nothing survives.
[[gnu::noinline]] void grow_stack() {
  volatile char area[kStackInUse];
  area[0] = 0;
  static_cast<void>(area[0]);
}

}  // namespace

// What no large page covers is filled in one call, with MADV_POPULATE_WRITE from Linux 5.14 on.
void prefer_large_pages(void* start, size_t size) {
  constexpr int kPopulate = 23;
  const auto page = static_cast<size_t>(getpagesize());
  if (size < 16 * page) return;
  auto* first = reinterpret_cast<void*>(align_up(reinterpret_cast<size_t>(start), page));
  for (const int advice : {MADV_HUGEPAGE, kPopulate}) madvise(first, (size - page) & ~(page - 1), advice);
}

void keep_freed_memory() {
#ifdef M_TRIM_THRESHOLD
  constexpr int kMaxKeptBlock = 16 << 20;
  mallopt(M_MMAP_THRESHOLD, kMaxKeptBlock);
  mallopt(M_TRIM_THRESHOLD, 4 * kMaxKeptBlock);
#endif
}

// By default a thread takes 8 MB for its stack and 64 MB for a heap of its own.
void prepare_for_little_memory() {
#ifdef M_ARENA_MAX
  mallopt(M_ARENA_MAX, 1);
#endif
  if (pthread_attr_t attributes; pthread_attr_init(&attributes) == 0) {
    pthread_attr_setstacksize(&attributes, kStackInUse);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
  }
  rlimit stack{};
  if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur >= 4 * kStackInUse &&
      has_address_space(2 * kStackInUse))
    grow_stack();
}

uint64_t heap_in_use() {
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
#else
  return 0;
#endif
}

}  // namespace nfr::os
