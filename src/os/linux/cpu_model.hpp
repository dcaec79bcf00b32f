#pragma once

// What CPUInformationInterface needs of each CPU that it cannot ask directly. A port in os_cpu replaces
// cpu_model.cpp.

#include <string>

#include "utilities/result.hpp"

namespace nfr::os {

struct CpuModel {
  // Empty if the text does not say, as under an emulator that shows its host's.
  std::string name;
  // One "Label: value" a line.
  std::string details;
  // Empty on real hardware, or if the text does not say.
  std::string hypervisor;
};

// From the text of /proc/cpuinfo.
Result<CpuModel> pd_parse_cpuinfo(std::string_view text);
// The names of the bits of AT_HWCAP from the lowest up, between blanks; "-" skips one. After "|" come those
// of AT_HWCAP2.
std::string_view pd_capability_names();

// The value of the first line with exactly this label, or empty.
std::string_view cpuinfo_value(std::string_view text, std::string_view label);

}  // namespace nfr::os
