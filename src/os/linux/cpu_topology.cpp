#include "runtime/machine/cpu_topology.hpp"

#include <set>

#include "linux/procfs.hpp"
#include "runtime/machine/cpu_information.hpp"

namespace nfr::os {

Result<CpuTopology> cpu_topology() {
  const std::string root = "/sys/devices/system/cpu/";
  const std::vector<int> online = parse_cpu_list(read_system_file(root + "online"));
  if (online.empty()) return Error{"cannot read " + root + "online"};
  std::set<std::string> sockets;
  std::set<std::string> cores;
  for (const int cpu : online) {
    const std::string topology = root + "cpu" + std::to_string(cpu) + "/topology/";
    sockets.insert(read_system_file(topology + "physical_package_id"));
    const std::string siblings = read_system_file(topology + "thread_siblings_list");
    cores.insert(siblings.empty() ? std::to_string(cpu) : siblings);
  }
  return CpuTopology{static_cast<int>(sockets.size()), static_cast<int>(cores.size()),
                     static_cast<int>(online.size())};
}

}  // namespace nfr::os
