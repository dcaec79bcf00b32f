#include "runtime/machine/container.hpp"

namespace nfr::os {

Result<std::unique_ptr<Container>> container_of(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
