#include "runtime/host/memory_hints.hpp"

namespace nfr::os {

void prefer_large_pages(void*, size_t) {}
void keep_freed_memory() {}
void prepare_for_little_memory() {}
uint64_t heap_in_use() { return 0; }

}  // namespace nfr::os
