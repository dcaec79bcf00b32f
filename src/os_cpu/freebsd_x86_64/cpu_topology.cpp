// The kernel publishes no count of sockets, so the CPU is asked how many threads one holds.

#include "runtime/machine/cpu_topology.hpp"

#include <cpuid.h>

#include "bsd_family/sysctl.hpp"
#include "runtime/machine/cpu_information.hpp"

namespace nfr::os {
namespace {

// As the part was made, whatever has been turned off since. 0 if it does not say.
int threads_in_socket() {
  constexpr unsigned kTopologyLeaf = 0xb;
  constexpr unsigned kSocketLevel = 1;
  unsigned threads = 0;
  unsigned others[3];
  if (__get_cpuid_count(kTopologyLeaf, kSocketLevel, &others[0], &threads, &others[1], &others[2]) == 0)
    return 0;
  return static_cast<int>(threads & 0xffff);
}

int sockets_for(int threads) {
  const int in_socket = threads_in_socket();
  // CPUs too old for the leaf mostly have one memory domain a socket.
  if (in_socket == 0) return sysctl_value<int>("vm.ndomains").value_or(0);
  return (threads + in_socket - 1) / in_socket;
}

}  // namespace

Result<CpuTopology> cpu_topology() {
  const std::optional<int> threads = sysctl_value<int>("hw.ncpu");
  if (!threads) return Error{"cannot read hw.ncpu"};
  const int reported = sysctl_value<int>("kern.smp.cores").value_or(0);
  const int cores = reported > 0 ? reported : *threads;
  return CpuTopology{sockets_for(*threads), cores, *threads};
}

}  // namespace nfr::os
