#pragma once

// Lets a recorder outlive its limit on memory. Whatever is large asks first, and is left out if it does not
// fit. For the rest a block is held back, untouched. The first allocation that fails frees it and goes on,
// and the recorder then has that much in which to finish its round and make room.

#include <cstddef>
#include <cstdint>

namespace nfr::os {

// From now on, for the whole process. Until then every question below is answered with yes.
void hold_memory_reserve();
size_t memory_reserve_size();

// The reserve is spent. Nothing should be allocated that can be dropped instead.
bool is_memory_short();
// After making room. False if there is still too little to go on.
bool renew_memory_reserve();
// Work has been cut off halfway by std::bad_alloc. The reserve is never renewed after that.
void note_memory_exhausted();
bool is_memory_exhausted();

// What a buffer of captures may hold, if it would be `usual` without a limit.
size_t buffer_size_within_limits(size_t usual);

// Whether this much can be allocated, or mapped, with room to spare. If not, the shortage is noted.
bool may_allocate(uint64_t size);
bool may_map(uint64_t size);

}  // namespace nfr::os
