#pragma once

#include <string>

#include "utilities/result.hpp"

namespace nfr::os {

struct PhysicalMemory {
  uint64_t total = 0;
  uint64_t used = 0;
  uint64_t swap_total = 0;
};

// The system's name and release, on one or more lines.
Result<std::string> version();
Result<PhysicalMemory> physical_memory();

}  // namespace nfr::os
