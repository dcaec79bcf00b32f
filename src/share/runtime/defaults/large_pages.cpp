#include "runtime/large_pages.hpp"

namespace nfr::os {

void prefer_large_pages(void*, size_t) {}

}  // namespace nfr::os
