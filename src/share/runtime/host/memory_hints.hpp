#pragma once

#include <cstddef>
#include <cstdint>

namespace nfr::os {

// A hint that these megabytes, which have not been touched yet, are all about to be written.
void prefer_large_pages(void* start, size_t size);
// For a short run that frees and allocates megabytes for each chunk: it is cheaper to keep them.
void keep_freed_memory();
// Under a limit: threads to come set little aside, and the calling thread's stack takes now what it may need.
void prepare_for_little_memory();
// The bytes that malloc has handed out and not got back. Always 0 where it does not tell.
uint64_t heap_in_use();

}  // namespace nfr::os
