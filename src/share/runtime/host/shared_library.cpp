#include "runtime/host/shared_library.hpp"

namespace nfr::os {

Result<void*> find_library_function(const char*, const char*) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
void close_descriptor(int) {}

}  // namespace nfr::os
