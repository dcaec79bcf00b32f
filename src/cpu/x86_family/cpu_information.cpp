#include "runtime/machine/cpu_information.hpp"

#include <cpuid.h>
#include <fmt/core.h>

#include "runtime/machine/cpu_topology.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

enum Register { eax, ebx, ecx, edx };

// Each cpuid traps to the hypervisor, so every leaf is asked for once.
struct Leaf {
  explicit Leaf(unsigned number, unsigned highest) {
    if (number <= highest) __cpuid_count(number, 0, words[eax], words[ebx], words[ecx], words[edx]);
  }

  bool has(Register word, int bit) const { return (words[word] >> bit & 1) != 0; }
  std::string text(std::initializer_list<Register> order) const {
    std::string result;
    for (const Register word : order) result.append(reinterpret_cast<const char*>(&words[word]), 4);
    return std::string(c_string(as_bytes(result)));
  }

  unsigned words[4] = {};
};

constexpr unsigned kAny = ~0U;
constexpr unsigned kHypervisorLeaf = 0x40000000;
constexpr unsigned kExtendedLeaf = 0x80000000;

std::string features(const Leaf& basic, const Leaf& structured) {
  const struct {
    const Leaf& leaf;
    Register word;
    int bit;
    const char* name;
  } known[] = {
      {basic, edx, 25, "sse"},          {basic, edx, 26, "sse2"},          {basic, ecx, 0, "sse3"},
      {basic, ecx, 9, "ssse3"},         {basic, ecx, 19, "sse4_1"},        {basic, ecx, 20, "sse4_2"},
      {basic, ecx, 23, "popcnt"},       {basic, ecx, 25, "aes"},           {basic, ecx, 12, "fma"},
      {basic, ecx, 28, "avx"},          {structured, ebx, 5, "avx2"},      {structured, ebx, 3, "bmi1"},
      {structured, ebx, 8, "bmi2"},     {structured, ebx, 9, "erms"},      {structured, ebx, 29, "sha_ni"},
      {structured, ebx, 16, "avx512f"}, {structured, ebx, 30, "avx512bw"}, {structured, ebx, 31, "avx512vl"},
      {structured, edx, 24, "amx_tile"}};
  std::string names;
  for (const auto& feature : known) {
    if (feature.leaf.has(feature.word, feature.bit)) names += fmt::format(" {}", feature.name);
  }
  return names;
}

}  // namespace

bool CPUInformationInterface::initialize() {
  const Leaf vendor(0, kAny);
  const Leaf basic(1, vendor.words[eax]);
  const unsigned highest_extended = Leaf(kExtendedLeaf, kAny).words[eax];
  std::string brand;
  for (unsigned part = 2; part <= 4; part++)
    brand += Leaf(kExtendedLeaf + part, highest_extended).text({eax, ebx, ecx, edx});

  const unsigned signature = basic.words[eax];
  const unsigned base_family = signature >> 8 & 15;
  const unsigned family = base_family + (base_family == 15 ? signature >> 20 & 255 : 0);
  const unsigned model = (signature >> 4 & 15) | (family >= 6 ? (signature >> 16 & 15) << 4 : 0);
  information_.name = fmt::format("{} ({})", trim(brand), sizeof(void*) == 8 ? "x86_64" : "x86");
  information_.description =
      fmt::format("Brand: {}\nVendor: {}\nFamily: {}, Model: {}, Stepping: {}\nFeatures:{}", trim(brand),
                  vendor.text({ebx, edx, ecx}), family, model, signature & 15,
                  features(basic, Leaf(7, vendor.words[eax])));
  information_.hypervisor = basic.has(ecx, 31) ? Leaf(kHypervisorLeaf, kAny).text({ebx, ecx, edx}) : "";
  if (information_.hypervisor.starts_with("KVM")) information_.hypervisor = "KVM";
  information_.topology = os::cpu_topology().value_or({});
  return true;
}

Result<CpuInformation> CPUInformationInterface::cpu_information() const { return information_; }

}  // namespace nfr
