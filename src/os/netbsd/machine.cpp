#include "runtime/machine/machine.hpp"

#include <fmt/format.h>

#include "netbsd/memory_counters.hpp"

namespace nfr::os {

Result<std::string> version() {
  return fmt::format("NetBSD {}\n{}", sysctl_text("kern.osrelease"), kernel_description());
}

Result<PhysicalMemory> physical_memory() {
  const std::optional<uvmexp_sysctl> pages = memory_counters();
  if (!pages) return Error{"cannot read vm.uvmexp2"};
  const auto bytes = [&](int64_t count) { return static_cast<uint64_t>(count * pages->pagesize); };
  // The pages of files are given up when memory is needed.
  return PhysicalMemory{bytes(pages->npages), bytes(pages->npages - pages->free - pages->filepages),
                        bytes(pages->swpages)};
}

}  // namespace nfr::os
