#include "runtime/machine/cpu_information.hpp"

#include <cpuid.h>
#include <fmt/format.h>

#include "runtime/machine/cpu_topology.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

enum Register { kEax, kEbx, kEcx, kEdx };

// Each cpuid traps to the hypervisor, so every leaf is asked for once.
struct Leaf {
  explicit Leaf(unsigned number, unsigned highest) {
    if (number <= highest) __cpuid_count(number, 0, words[kEax], words[kEbx], words[kEcx], words[kEdx]);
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
  } known[] = {{basic, kEdx, 25, "sse"},           {basic, kEdx, 26, "sse2"},
               {basic, kEcx, 0, "sse3"},           {basic, kEcx, 9, "ssse3"},
               {basic, kEcx, 19, "sse4_1"},        {basic, kEcx, 20, "sse4_2"},
               {basic, kEcx, 23, "popcnt"},        {basic, kEcx, 25, "aes"},
               {basic, kEcx, 12, "fma"},           {basic, kEcx, 28, "avx"},
               {structured, kEbx, 5, "avx2"},      {structured, kEbx, 3, "bmi1"},
               {structured, kEbx, 8, "bmi2"},      {structured, kEbx, 9, "erms"},
               {structured, kEbx, 29, "sha_ni"},   {structured, kEbx, 16, "avx512f"},
               {structured, kEbx, 30, "avx512bw"}, {structured, kEbx, 31, "avx512vl"},
               {structured, kEdx, 24, "amx_tile"}};
  std::string names;
  for (const auto& feature : known) {
    if (feature.leaf.has(feature.word, feature.bit)) names += fmt::format(" {}", feature.name);
  }
  return names;
}

}  // namespace

bool CPUInformationInterface::initialize() {
  const Leaf vendor(0, kAny);
  const Leaf basic(1, vendor.words[kEax]);
  const unsigned highest_extended = Leaf(kExtendedLeaf, kAny).words[kEax];
  std::string brand;
  for (unsigned part = 2; part <= 4; part++)
    brand += Leaf(kExtendedLeaf + part, highest_extended).text({kEax, kEbx, kEcx, kEdx});

  const unsigned signature = basic.words[kEax];
  const unsigned base_family = signature >> 8 & 15;
  const unsigned family = base_family + (base_family == 15 ? signature >> 20 & 255 : 0);
  const unsigned model = (signature >> 4 & 15) | (family >= 6 ? (signature >> 16 & 15) << 4 : 0);
  information_.name = fmt::format("{} ({})", trim(brand), sizeof(void*) == 8 ? "x86_64" : "x86");
  information_.description =
      fmt::format("Brand: {}\nVendor: {}\nFamily: {}, Model: {}, Stepping: {}\nFeatures:{}", trim(brand),
                  vendor.text({kEbx, kEdx, kEcx}), family, model, signature & 15,
                  features(basic, Leaf(7, vendor.words[kEax])));
  information_.hypervisor = basic.has(kEcx, 31) ? Leaf(kHypervisorLeaf, kAny).text({kEbx, kEcx, kEdx}) : "";
  if (information_.hypervisor.starts_with("KVM")) information_.hypervisor = "KVM";
  information_.topology = os::cpu_topology().value_or({});
  return true;
}

Result<CpuInformation> CPUInformationInterface::cpu_information() const { return information_; }

}  // namespace nfr
