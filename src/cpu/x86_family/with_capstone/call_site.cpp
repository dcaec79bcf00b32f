#include "runtime/cpu/call_site.hpp"

#include <capstone/capstone.h>

namespace nfr {
namespace {

class Disassembler {
 public:
  Disassembler() {
    if (cs_open(CS_ARCH_X86, sizeof(Address) == 8 ? CS_MODE_64 : CS_MODE_32, &handle_) != CS_ERR_OK) return;
    cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
    instruction_ = cs_malloc(handle_);
  }
  Disassembler(const Disassembler&) = delete;
  ~Disassembler() {
    if (instruction_ != nullptr) cs_free(instruction_, 1);
    cs_close(&handle_);
  }

  // Null unless `code` is exactly one instruction.
  const cs_insn* decode(ByteSpan code, uint64_t address) {
    const uint8_t* bytes = code.data();
    size_t left = code.size();
    const bool whole =
        instruction_ != nullptr && cs_disasm_iter(handle_, &bytes, &left, &address, instruction_);
    return whole && left == 0 ? instruction_ : nullptr;
  }

 private:
  csh handle_ = 0;
  cs_insn* instruction_ = nullptr;
};

}  // namespace

std::optional<CallSite> pd_call_before(ByteSpan code, Address return_address) {
  static thread_local Disassembler disassembler;
  // Instructions vary in length, so each length is tried, the direct call's first.
  for (const size_t length : {5, 2, 3, 6, 7, 4, 8}) {
    if (length > code.size()) continue;
    const cs_insn* instruction = disassembler.decode(code.last(length), return_address - length);
    if (instruction == nullptr || instruction->id != X86_INS_CALL) continue;
    const cs_x86_op& operand = instruction->detail->x86.operands[0];
    return operand.type == X86_OP_IMM ? CallSite{static_cast<Address>(operand.imm)} : CallSite{};
  }
  return std::nullopt;
}

}  // namespace nfr
