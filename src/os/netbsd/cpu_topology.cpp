#include "runtime/machine/cpu_topology.hpp"

#include "bsd_family/sysctl.hpp"

namespace nfr::os {

// The kernel tells of sockets and cores only through a device that root alone may open.
Result<CpuTopology> cpu_topology() {
  const std::optional<int> threads = sysctl_value<int>("hw.ncpuonline");
  if (!threads) return Error{"cannot read hw.ncpuonline"};
  return CpuTopology{0, 0, *threads};
}

}  // namespace nfr::os
