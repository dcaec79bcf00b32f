#include "linux/cpu_model.hpp"

#include <fmt/format.h>

namespace nfr::os {

Result<CpuModel> pd_parse_cpuinfo(std::string_view text) {
  const std::string_view type = cpuinfo_value(text, "type");
  if (!type.starts_with("sun4")) return CpuModel{};
  return CpuModel{std::string(cpuinfo_value(text, "cpu")), fmt::format("Type: {}\n", type),
                  type == "sun4v" ? "Logical Domains" : ""};
}

std::string_view pd_capability_names() {
  return "flush stbar swap muldiv v9 ultra3 blkinit n2 mul32 div32 fsmuld v8plus popc vis vis2 ASIBlkInit "
         "fmaf vis3 hpc "
         "random trans fjfmau ima cspare pause cbcond crypto adp";
}

}  // namespace nfr::os
