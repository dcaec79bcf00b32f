#include "runtime/machine/machine.hpp"

namespace nfr::os {

Result<std::string> version() { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<PhysicalMemory> physical_memory() { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
