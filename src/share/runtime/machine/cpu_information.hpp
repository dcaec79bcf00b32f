#pragma once

#include <string>

#include "utilities/result.hpp"

namespace nfr {

// How the online processors are arranged; zeros where that is unknown.
struct CpuTopology {
  int sockets = 0;
  int cores = 0;
  int hardware_threads = 0;
};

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

namespace os {
// The operating system's part, for a CPU port to use.
Result<CpuTopology> cpu_topology();
}  // namespace os

}  // namespace nfr
