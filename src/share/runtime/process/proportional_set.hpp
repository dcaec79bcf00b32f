#pragma once

#include "runtime/ids.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

// A process's resident bytes, where each page is divided among those that share it. The system may have to
// look at every page for that.
Result<uint64_t> proportional_set_size(ProcessId process);

}  // namespace nfr::os
