#include "runtime/machine/cpu_information.hpp"

#include <fmt/format.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "linux/cpu_model.hpp"
#include "linux/procfs.hpp"
#include "runtime/machine/cpu_topology.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

// The process's own, so also right under an emulator.
std::string cpu_features() {
  std::string features;
  unsigned long bits = getauxval(AT_HWCAP);
  for (const std::string_view name : split(os::pd_capability_names(), " ")) {
    if (name != "|" && name != "-" && (bits & 1) != 0) features += fmt::format(" {}", name);
    bits = name == "|" ? getauxval(AT_HWCAP2) : bits >> 1;
  }
  return features;
}

}  // namespace

std::string_view os::cpuinfo_value(std::string_view text, std::string_view label) {
  for (const std::string_view line : split(text, "\n")) {
    const size_t colon = line.find(':');
    if (colon != std::string_view::npos && trim(line.substr(0, colon)) == label)
      return trim(line.substr(colon + 1));
  }
  return {};
}

bool CPUInformationInterface::initialize() {
  const Result<os::CpuModel> model = os::pd_parse_cpuinfo(os::read_system_file("/proc/cpuinfo"));
  utsname names{};
  if (!model || uname(&names) != 0) return true;
  information_ = {fmt::format("{} ({})", model->name.empty() ? "Unknown model" : model->name, names.machine),
                  model->details + "Features:" + cpu_features(), model->hypervisor,
                  os::cpu_topology().value_or({})};
  return true;
}

Result<CpuInformation> CPUInformationInterface::cpu_information() const {
  if (information_.name.empty()) return FUNCTIONALITY_NOT_IMPLEMENTED;
  return information_;
}

}  // namespace nfr
