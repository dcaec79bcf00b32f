#include "linux/cpu_model.hpp"

#include <fmt/format.h>

namespace nfr::os {

Result<CpuModel> pd_parse_cpuinfo(std::string_view text) {
  const std::string_view isa = cpuinfo_value(text, "isa");
  if (!isa.starts_with("rv")) return CpuModel{};
  // Such as "sifive,u74-mc". It is there only if the device tree names the core.
  const std::string_view core = cpuinfo_value(text, "uarch");
  return CpuModel{core.empty() ? fmt::format("RISC-V {}", isa.substr(0, isa.find('_'))) : std::string(core),
                  fmt::format("ISA: {}\nMMU: {}\n", isa, cpuinfo_value(text, "mmu")), ""};
}

// A bit for each extension that is named by one letter.
std::string_view pd_capability_names() { return "a b c d e f g h i j k l m n o p q r s t u v w x y z"; }

}  // namespace nfr::os
