#include "runtime/machine/machine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bsd_family/sysctl.hpp"
#include "macos/mach_host.hpp"

namespace nfr::os {

Result<std::string> version() {
  return fmt::format("macOS {} ({})\n{}", sysctl_text("kern.osproductversion"), sysctl_text("kern.osversion"),
                     kernel_description());
}

Result<PhysicalMemory> physical_memory() {
  const std::optional<uint64_t> total = sysctl_value<uint64_t>("hw.memsize");
  if (!total) return Error{"cannot read hw.memsize"};
  vm_statistics64_data_t pages{};
  mach_msg_type_number_t count = HOST_VM_INFO64_COUNT;
  if (host_statistics64(MachHost().port(), HOST_VM_INFO64, reinterpret_cast<host_info64_t>(&pages), &count) !=
      KERN_SUCCESS) {
    return Error{"cannot read the statistics of virtual memory"};
  }
  // What cannot be had by dropping a cache. The pages are the kernel's, which under Rosetta are not ours.
  const uint64_t anonymous =
      pages.internal_page_count - std::min(pages.internal_page_count, pages.purgeable_count);
  const uint64_t used = (anonymous + pages.wire_count + pages.compressor_page_count) * vm_kernel_page_size;
  const uint64_t swap = sysctl_value<xsw_usage>("vm.swapusage").value_or(xsw_usage{}).xsu_total;
  return PhysicalMemory{*total, std::min(used, *total), swap};
}

}  // namespace nfr::os
