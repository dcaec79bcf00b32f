#include "runtime/cpu/code_outline.hpp"

#include <capstone/capstone.h>

#include <algorithm>
#include <utility>

namespace nfr {
namespace {

// -fstack-clash-protection takes a large frame a page at a time.
constexpr int64_t kProbeStep = 4096;
// An adjustment this small may only align the arguments of a call.
constexpr int64_t kPadding = 8;

bool is_register(const cs_x86_op& operand, x86_reg name) {
  return operand.type == X86_OP_REG && operand.reg == name;
}

bool is_in(const cs_insn& instruction, x86_insn_group group) {
  const std::span groups(instruction.detail->groups, instruction.detail->groups_count);
  return std::ranges::find(groups, group) != groups.end();
}

class Outliner {
 public:
  Outliner(Address start, size_t size) : start_(start), size_(size) {}

  void take(const cs_insn& instruction) {
    const cs_x86& x86 = instruction.detail->x86;
    const bool jumps = is_in(instruction, X86_GRP_JUMP);
    if (jumps) take_jump(x86);
    if (in_prologue_ && (jumps || is_in(instruction, X86_GRP_CALL))) {
      // A loop of probes that was not recognised takes more than the page that was counted.
      grows_ |= jumps && probed_ && !in_probe_loop_;
      in_prologue_ = std::exchange(in_probe_loop_, false);
      probed_ = false;
    }
    if (in_prologue_ && x86.op_count == 2 && is_register(x86.operands[0], X86_REG_R11))
      take_loop_bound(instruction.id, x86.operands[1]);
    if (instruction.id == X86_INS_PUSH && in_prologue_) take_push(x86.operands[0]);
    if (x86.op_count == 2 && is_register(x86.operands[0], X86_REG_RSP))
      take_adjustment(instruction.id, x86.operands[1]);
    if (instruction.id == X86_INS_MOV && is_register(x86.operands[0], X86_REG_RBP) &&
        is_register(x86.operands[1], X86_REG_RSP)) {
      in_prologue_ = ++outline_.prologues == 1;
    }
    is_first_ &= instruction.id == X86_INS_ENDBR64;
  }

  bool saw_stub() const { return outline_.is_stub; }

  CodeOutline finish(bool is_whole) {
    outline_.frame_is_fixed = is_whole && outline_.prologues == 1 && !grows_;
    outline_.has_unknown_exits = !is_whole || jumps_indirectly_;
    return std::move(outline_);
  }

 private:
  void take_jump(const cs_x86& x86) {
    if (x86.operands[0].type != X86_OP_IMM) {
      jumps_indirectly_ = true;
      outline_.is_stub =
          is_first_ && x86.operands[0].type == X86_OP_MEM && x86.operands[0].mem.base == X86_REG_RIP;
    } else if (const auto target = static_cast<Address>(x86.operands[0].imm); target - start_ >= size_) {
      outline_.exits.push_back(target);
    }
  }

  // Only the first push of a register that must be preserved is sure not to be an argument.
  void take_push(const cs_x86_op& operand) {
    const auto pushed =
        std::ranges::find_if(unsaved_, [&](x86_reg name) { return is_register(operand, name); });
    if (pushed == unsaved_.end()) return;
    unsaved_.erase(pushed);
    outline_.least_frame_size += sizeof(Address);
  }

  // GCC and Clang both put the end of a loop of probes into r11.
  void take_loop_bound(unsigned operation, const cs_x86_op& operand) {
    const int64_t size = operation == X86_INS_LEA && operand.mem.base == X86_REG_RSP ? -operand.mem.disp
                         : operation == X86_INS_SUB && operand.type == X86_OP_IMM    ? operand.imm
                                                                                     : 0;
    if (size <= 0 || size % kProbeStep != 0) return;
    outline_.least_frame_size += static_cast<Address>(size);
    in_probe_loop_ = true;
  }

  void take_adjustment(unsigned operation, const cs_x86_op& operand) {
    const bool by_constant =
        operand.type == X86_OP_IMM && (operation == X86_INS_SUB || operation == X86_INS_ADD);
    if (!by_constant) {
      const bool is_epilogue =
          operation == X86_INS_LEA ? operand.mem.base == X86_REG_RBP : is_register(operand, X86_REG_RBP);
      grows_ |= !is_epilogue;
      return;
    }
    const int64_t signed_operand = static_cast<int32_t>(operand.imm);
    const int64_t growth = operation == X86_INS_SUB ? signed_operand : -signed_operand;
    if (growth <= kPadding || in_probe_loop_) return;
    if (in_prologue_) outline_.least_frame_size += static_cast<Address>(growth);
    grows_ |= !in_prologue_;
    probed_ = growth == kProbeStep;
    in_prologue_ &= probed_;
  }

  Address start_;
  size_t size_;
  CodeOutline outline_;
  std::vector<x86_reg> unsaved_ = {X86_REG_RBX, X86_REG_R12, X86_REG_R13, X86_REG_R14, X86_REG_R15};
  bool is_first_ = true;
  bool in_prologue_ = false;
  bool probed_ = false;
  bool in_probe_loop_ = false;
  bool grows_ = false;
  bool jumps_indirectly_ = false;
};

}  // namespace

CodeOutline pd_outline(ByteSpan code, Address start) {
  csh handle = 0;
  if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle) != CS_ERR_OK) return {};
  cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
  Outliner outliner(start, code.size());
  const uint8_t* next = code.data();
  size_t left = code.size();
  uint64_t address = start;
  if (cs_insn* instruction = cs_malloc(handle)) {
    while (!outliner.saw_stub() && cs_disasm_iter(handle, &next, &left, &address, instruction))
      outliner.take(*instruction);
    cs_free(instruction, 1);
  }
  cs_close(&handle);
  return outliner.finish(!code.empty() && left == 0);
}

}  // namespace nfr
