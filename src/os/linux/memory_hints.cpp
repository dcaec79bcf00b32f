#include "runtime/memory_hints.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "utilities/bytes.hpp"

namespace nfr::os {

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
  constexpr int kLargestKept = 16 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargestKept);
  mallopt(M_TRIM_THRESHOLD, 4 * kLargestKept);
#endif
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
