#pragma once

#include <cstddef>

namespace nfr::os {

// A hint that these megabytes, which have not been touched yet, are all about to be written.
void prefer_large_pages(void* start, size_t size);
// For a short run that frees and allocates megabytes for each chunk: it is cheaper to keep them.
void keep_freed_memory();

}  // namespace nfr::os
