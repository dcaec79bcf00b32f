#pragma once

#include <string>

#include "runtime/machine/cpu_topology.hpp"
#include "utilities/result.hpp"

namespace nfr {

struct CpuInformation {
  // The model and the architecture, on one line.
  std::string name;
  // Vendor, revision and features, one "Label: value" a line.
  std::string description;
  // Empty on real hardware.
  std::string hypervisor;
  CpuTopology topology;
};

class CPUInformationInterface {
 public:
  // False stops the start of a recording. A port that lacks the interface returns true.
  bool initialize();
  Result<CpuInformation> cpu_information() const;

 private:
  CpuInformation information_;
};

}  // namespace nfr
