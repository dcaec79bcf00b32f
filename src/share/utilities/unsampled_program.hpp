#pragma once

#include <string>
#include <vector>

#include "utilities/time.hpp"

namespace nfr {

// CPU time that no sample stands for.
struct UnsampledProgram {
  std::string name;
  Nanos cpu = 0;
  // Empty unless it is known.
  std::string cause;
};

// Adds it to the entry of its name, where the larger part gives the cause. It keeps the list short and
// largest first. One without a name is left out.
void add_unsampled(std::vector<UnsampledProgram>& programs, UnsampledProgram more);

// The largest few, such as "sudo 1.2 s (it is setuid), sed 300 ms".
std::string list_unsampled(const std::vector<UnsampledProgram>& programs, size_t most);

}  // namespace nfr
