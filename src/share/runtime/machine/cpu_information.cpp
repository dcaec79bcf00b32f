#include "runtime/machine/cpu_information.hpp"

namespace nfr {

bool CPUInformationInterface::initialize() { return true; }

Result<CpuInformation> CPUInformationInterface::cpu_information() const {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}

}  // namespace nfr
