#pragma once

#include "utilities/result.hpp"

// For a library that only some commands need, and that is too heavy for every recorder to link.
namespace nfr::os {

// The library stays loaded.
Result<void*> find_library_function(const char* library, const char* function);
// For one that such a library has returned.
void close_descriptor(int descriptor);

}  // namespace nfr::os
