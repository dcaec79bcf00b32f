#include "linux/cpu_model.hpp"

#include <fmt/format.h>

#include "utilities/text.hpp"

namespace nfr::os {

namespace {

struct Part {
  unsigned implementer;
  unsigned number;
  const char* name;
};

// The kernel gives only the numbers of the Main ID Register.
constexpr Part kParts[] = {{0x41, 0xc07, "Arm Cortex-A7"},         {0x41, 0xc08, "Arm Cortex-A8"},
                           {0x41, 0xc09, "Arm Cortex-A9"},         {0x41, 0xc0f, "Arm Cortex-A15"},
                           {0x41, 0xd03, "Arm Cortex-A53"},        {0x41, 0xd05, "Arm Cortex-A55"},
                           {0x41, 0xd07, "Arm Cortex-A57"},        {0x41, 0xd08, "Arm Cortex-A72"},
                           {0x41, 0xd09, "Arm Cortex-A73"},        {0x41, 0xd0b, "Arm Cortex-A76"},
                           {0x41, 0xd41, "Arm Cortex-A78"},        {0x41, 0xd0c, "Arm Neoverse N1"},
                           {0x41, 0xd40, "Arm Neoverse V1"},       {0x41, 0xd49, "Arm Neoverse N2"},
                           {0x41, 0xd4f, "Arm Neoverse V2"},       {0x46, 0x001, "Fujitsu A64FX"},
                           {0x48, 0xd01, "HiSilicon Kunpeng 920"}, {0xc0, 0xac3, "AmpereOne"}};

std::optional<unsigned> hexadecimal(std::string_view text) {
  return text.starts_with("0x") ? parse_number<unsigned>(text.substr(2), 16) : std::nullopt;
}

}  // namespace

Result<CpuModel> pd_parse_cpuinfo(std::string_view text) {
  const std::optional<unsigned> implementer = hexadecimal(cpuinfo_value(text, "CPU implementer"));
  const std::optional<unsigned> number = hexadecimal(cpuinfo_value(text, "CPU part"));
  if (!implementer || !number) return CpuModel{};
  CpuModel model{
      fmt::format("Implementer {:#04x}, part {:#05x}", *implementer, *number),
      fmt::format("Implementer: {:#04x}, Part: {:#05x}, Variant: {}, Revision: {}\n", *implementer, *number,
                  cpuinfo_value(text, "CPU variant"), cpuinfo_value(text, "CPU revision"))};
  for (const Part& part : kParts) {
    if (part.implementer == *implementer && part.number == *number) model.name = part.name;
  }
  return model;
}

std::string_view pd_capability_names() {
  if (sizeof(void*) == 4) {
    return "swp half thumb - fastmult fpa vfp edsp java iwmmxt crunch thumbee neon vfpv3 vfpv3d16 tls vfpv4 "
           "idiva idivt vfpd32 lpae evtstrm | aes pmull sha1 sha2 crc32";
  }
  return "fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm jscvt fcma lrcpc "
         "dcpop sha3 sm3 sm4 asimddp sha512 sve asimdfhm dit uscat ilrcpc flagm ssbs sb paca pacg | dcpodp "
         "sve2 sveaes svepmull svebitperm svesha3 svesm4 flagm2 frint svei8mm svef32mm svef64mm svebf16 i8mm "
         "bf16 dgh rng bti mte ecv afp rpres mte3 sme smei16i64 smef64f64 smei8i32 smef16f32 smeb16f32 "
         "smef32f32 smefa64 wfxt ebf16 sveebf16";
}

}  // namespace nfr::os
