#include "runtime/machine/machine.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "bsd_family/sysctl.hpp"

namespace nfr::os {

Result<std::string> version() {
  return fmt::format("FreeBSD {}\n{}", sysctl_text("kern.osrelease"), kernel_description());
}

Result<PhysicalMemory> physical_memory() {
  const std::optional<unsigned long> total = sysctl_value<unsigned long>("hw.physmem");
  const std::optional<unsigned> free = sysctl_value<unsigned>("vm.stats.vm.v_free_count");
  const std::optional<unsigned> inactive = sysctl_value<unsigned>("vm.stats.vm.v_inactive_count");
  if (!total || !free || !inactive) return Error{"cannot read hw.physmem and vm.stats.vm"};
  // Inactive pages are the first to be reclaimed. ZFS's cache is wired, and so counts as used.
  const uint64_t available = (uint64_t{*free} + *inactive) * static_cast<uint64_t>(getpagesize());
  return PhysicalMemory{*total, *total - std::min<uint64_t>(available, *total),
                        sysctl_value<uint64_t>("vm.swap_total").value_or(0)};
}

}  // namespace nfr::os
