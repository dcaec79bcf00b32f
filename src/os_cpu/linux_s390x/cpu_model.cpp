#include "linux/cpu_model.hpp"

#include <fmt/format.h>

namespace nfr::os {

namespace {

// Each generation has a large and a small machine type.
constexpr std::string_view kGenerations[][3] = {{"2827", "2828", "zEC12"}, {"2964", "2965", "z13"},
                                                {"3906", "3907", "z14"},   {"8561", "8562", "z15"},
                                                {"3931", "3932", "z16"},   {"9175", "9176", "z17"}};

}  // namespace

Result<CpuModel> pd_parse_cpuinfo(std::string_view text) {
  // "version = FF,  identification = 0133E8,  machine = 8561"
  const std::string_view processor = cpuinfo_value(text, "processor 0");
  const size_t at = processor.find("machine = ");
  if (at == std::string_view::npos) return CpuModel{};
  const std::string_view type = processor.substr(at + 10, 4);
  CpuModel model{fmt::format("IBM Z, type {}", type), fmt::format("Machine type: {}\n", type),
                 processor.starts_with("version = FF") ? "z/VM or KVM" : ""};
  for (const auto& [large, small, name] : kGenerations) {
    if (type == large || type == small) model.name = fmt::format("IBM {}", name);
  }
  return model;
}

std::string_view pd_capability_names() {
  return "esan3 zarch stfle msa ldisp eimm dfp edat etf3eh highgprs te vx vxd vxe gs vxe2 vxp sort dflt "
         "vxp2 nnpa pcimio sie";
}

}  // namespace nfr::os
