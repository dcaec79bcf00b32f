#include "runtime/large_pages.hpp"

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

}  // namespace nfr::os
