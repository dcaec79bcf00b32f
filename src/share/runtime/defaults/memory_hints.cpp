#include "runtime/memory_hints.hpp"

namespace nfr::os {

void prefer_large_pages(void*, size_t) {}
void keep_freed_memory() {}

}  // namespace nfr::os
