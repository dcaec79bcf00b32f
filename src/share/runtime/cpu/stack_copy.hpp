#pragma once

#include <cstddef>

namespace nfr {

// Copies whole words in a signal handler. It must not call memcpy: a sanitizer in the program
// replaces that with one that objects to reading other functions' frames.
void pd_copy_words(void* to, const void* from, size_t bytes);

}  // namespace nfr
