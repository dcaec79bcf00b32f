#include "linux/cpu_model.hpp"

#include <fmt/format.h>

namespace nfr::os {

Result<CpuModel> pd_parse_cpuinfo(std::string_view text) {
  // "POWER9 (architected), altivec supported"
  const std::string_view cpu = cpuinfo_value(text, "cpu");
  if (cpu.empty()) return CpuModel{};
  const std::string_view machine = cpuinfo_value(text, "model");
  const bool is_guest = cpuinfo_value(text, "platform") == "pSeries";
  return CpuModel{std::string(cpu.substr(0, cpu.find_first_of(" ,"))),
                  fmt::format("Revision: {}\nMachine: {}\n", cpuinfo_value(text, "revision"), machine),
                  !is_guest                                        ? ""
                  : machine.find("qemu") != std::string_view::npos ? "KVM or QEMU"
                                                                   : "PowerVM"};
}

std::string_view pd_capability_names() {
  return "ppcle true_le - - - - archpmu vsx arch_2_06 - dfp - arch_2_05 - smt - - - - - - - - - - - - fpu "
         "altivec - ppc64 ppc32 | - - - - - - - - - - - - - - - - - mma arch_3_1 - scv darn ieee128 "
         "arch_3_00 - vcrypto tar isel ebb dscr htm arch_2_07";
}

}  // namespace nfr::os
