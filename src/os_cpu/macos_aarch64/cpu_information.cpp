#include "runtime/machine/cpu_information.hpp"

#include <fmt/format.h>

#include "bsd_family/sysctl.hpp"
#include "runtime/machine/cpu_topology.hpp"

namespace nfr {
namespace {

// Under the names that Linux gives them, so that recordings can be compared.
std::string optional_features() {
  constexpr std::pair<const char*, const char*> kKnown[] = {
      {"floatingpoint", "fp"},       {"neon", "asimd"},           {"arm.FEAT_AES", "aes"},
      {"arm.FEAT_PMULL", "pmull"},   {"arm.FEAT_SHA1", "sha1"},   {"arm.FEAT_SHA256", "sha2"},
      {"armv8_crc32", "crc32"},      {"arm.FEAT_LSE", "atomics"}, {"arm.FEAT_FP16", "fphp"},
      {"arm.FEAT_LRCPC", "lrcpc"},   {"arm.FEAT_SHA3", "sha3"},   {"arm.FEAT_DotProd", "asimddp"},
      {"arm.FEAT_SHA512", "sha512"}, {"arm.FEAT_PAuth", "paca"},  {"arm.FEAT_I8MM", "i8mm"},
      {"arm.FEAT_BF16", "bf16"},     {"arm.FEAT_BTI", "bti"},     {"arm.FEAT_SME", "sme"},
      {"arm.FEAT_SME2", "sme2"}};
  std::string names;
  for (const auto& [key, name] : kKnown) {
    if (os::sysctl_value<int>(fmt::format("hw.optional.{}", key)).value_or(0) != 0)
      names += fmt::format(" {}", name);
  }
  return names;
}

// "Performance cores: 8", and so on, the fastest first.
std::string kinds_of_cores() {
  std::string lines;
  const int levels = os::sysctl_value<int>("hw.nperflevels").value_or(0);
  for (int level = 0; level < levels; level++) {
    const std::string prefix = fmt::format("hw.perflevel{}.", level);
    const std::string name = os::sysctl_text(prefix + "name");
    const std::optional<int> cores = os::sysctl_value<int>(prefix + "physicalcpu");
    if (!name.empty() && cores) lines += fmt::format("{} cores: {}\n", name, *cores);
  }
  return lines;
}

}  // namespace

bool CPUInformationInterface::initialize() {
  const std::string brand = os::sysctl_text("machdep.cpu.brand_string");
  information_.name = fmt::format("{} (aarch64)", brand);
  information_.description = fmt::format("Brand: {}\nVendor: Apple\nFamily: {:#x}\n{}Features:{}", brand,
                                         os::sysctl_value<uint32_t>("hw.cpufamily").value_or(0),
                                         kinds_of_cores(), optional_features());
  // A guest is not told more than that it is one.
  if (os::sysctl_value<int>("kern.hv_vmm_present").value_or(0) != 0) information_.hypervisor = "Apple";
  information_.topology = os::cpu_topology().value_or({});
  return true;
}

Result<CpuInformation> CPUInformationInterface::cpu_information() const { return information_; }

}  // namespace nfr
