#include "runtime/machine/cpu_topology.hpp"

#include <bit>
#include <vector>

#include "runtime/machine/cpu_information.hpp"
#include "windows/system.hpp"

namespace nfr::os {

Result<CpuTopology> cpu_topology() {
  using Entry = SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX;
  DWORD size = 0;
  GetLogicalProcessorInformationEx(RelationAll, nullptr, &size);
  std::vector<uint8_t> entries(size);
  if (!GetLogicalProcessorInformationEx(RelationAll, reinterpret_cast<Entry*>(entries.data()), &size))
    return windows_error();
  CpuTopology topology;
  for (DWORD offset = 0; offset < size;) {
    const auto* entry = reinterpret_cast<const Entry*>(&entries[offset]);
    if (entry->Relationship == RelationProcessorPackage) topology.sockets++;
    if (entry->Relationship == RelationProcessorCore) {
      topology.cores++;
      // A core never spans groups of processors.
      topology.hardware_threads += std::popcount(entry->Processor.GroupMask[0].Mask);
    }
    offset += entry->Size;
  }
  return topology;
}

}  // namespace nfr::os
