#include "report/annotate/disassembler.hpp"

// Capstone 6 has renamed ARM64.
#define CAPSTONE_AARCH64_COMPAT_HEADER
#include <capstone/capstone.h>

namespace nfr::report {
namespace {

class Capstone final : public Disassembler {
 public:
  explicit Capstone(csh handle) : handle_(handle) {}
  Capstone(const Capstone&) = delete;
  ~Capstone() override { cs_close(&handle_); }

  std::optional<Instruction> decode(ByteSpan code, uint64_t address) override {
    cs_insn* decoded = nullptr;
    if (cs_disasm(handle_, code.data(), code.size(), address, 1, &decoded) == 0) return std::nullopt;
    Instruction instruction{decoded->size, decoded->mnemonic, decoded->op_str};
    cs_free(decoded, 1);
    return instruction;
  }

 private:
  csh handle_;
};

}  // namespace

Result<std::unique_ptr<Disassembler>> Disassembler::open(const ElfFile& file) {
  // By ELF's number for the machine.
  constexpr std::tuple<uint16_t, cs_arch, cs_mode> kMachines[] = {{3, CS_ARCH_X86, CS_MODE_32},
                                                                  {62, CS_ARCH_X86, CS_MODE_64},
                                                                  {183, CS_ARCH_ARM64, CS_MODE_ARM},
                                                                  {21, CS_ARCH_PPC, CS_MODE_64}};
  for (const auto& [machine, architecture, mode] : kMachines) {
    if (csh handle = 0; machine == file.header().machine && cs_open(architecture, mode, &handle) == CS_ERR_OK)
      return std::make_unique<Capstone>(handle);
  }
  return Error{"it is not an ELF file for x86-64, x86, aarch64 or ppc64le, of this nfr's word size"};
}

}  // namespace nfr::report
