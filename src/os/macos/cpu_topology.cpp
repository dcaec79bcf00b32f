#include "runtime/machine/cpu_topology.hpp"

#include "bsd_family/sysctl.hpp"
#include "runtime/machine/cpu_information.hpp"

namespace nfr::os {

Result<CpuTopology> cpu_topology() {
  const std::optional<int> threads = sysctl_value<int>("hw.logicalcpu");
  if (!threads) return Error{"cannot read hw.logicalcpu"};
  return CpuTopology{sysctl_value<int>("hw.packages").value_or(0),
                     sysctl_value<int>("hw.physicalcpu").value_or(0), *threads};
}

}  // namespace nfr::os
