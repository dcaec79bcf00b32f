#include "runtime/process/proportional_set.hpp"

namespace nfr::os {

Result<uint64_t> proportional_set_size(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
