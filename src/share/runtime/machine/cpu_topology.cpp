#include "runtime/machine/cpu_topology.hpp"

#include "runtime/machine/cpu_information.hpp"

namespace nfr::os {

Result<CpuTopology> cpu_topology() { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
