#include "runtime/host/helper_thread.hpp"

namespace nfr::os {

void prepare_helper_thread(const char*) {}

}  // namespace nfr::os
