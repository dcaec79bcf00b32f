#include "x86_64/stack_effect.hpp"

#include <cstdlib>

namespace nfr {
namespace {

constexpr unsigned kRbx = 3;
constexpr unsigned kRsp = 4;
constexpr unsigned kRbp = 5;
constexpr unsigned kR10 = 10;
constexpr unsigned kR12 = 12;
constexpr unsigned kR13 = 13;
constexpr int64_t kFarthestPlace = 1 << 28;

// Arithmetic, a comparison, an exchange or a conditional move that involves the stack pointer's register.
// A comparison ends a loop that moves it by pages, of which a path has seen only one turn.
bool computes_with_stack_pointer(const Instruction& instruction) {
  const unsigned opcode = instruction.opcode;
  const bool is_operand = instruction.mode == 3 && instruction.operand == kRsp;
  if (opcode == 0x87 || ((opcode == 0x39 || opcode == 0x3b) && instruction.mode == 3))
    return is_operand || instruction.reg == kRsp;
  if (opcode < 0x38 && (opcode & 7) == 1) return is_operand;
  const bool is_conditional_move = opcode >> 4 == (Instruction::kEscaped + 0x40) >> 4;
  return ((opcode < 0x38 && (opcode & 7) == 3) || is_conditional_move) && instruction.reg == kRsp;
}

}  // namespace

StackPlace StackPlace::operator+(int64_t bytes) const {
  if (!is_known() || std::abs(offset + bytes) > kFarthestPlace) return {};
  return {base, static_cast<int32_t>(offset + bytes)};
}

void StackEffect::apply(const Instruction& instruction) {
  const unsigned opcode = instruction.opcode;
  const unsigned named = (opcode & 7) | (instruction.rex & 1U) << 3;
  const unsigned operation = instruction.reg & 7;
  const bool is_direct = instruction.mode == 3;
  const StackPlace in_memory = place_in(instruction.base) + instruction.displacement;
  if (opcode >> 3 == 0x50 >> 3) {  // push
    move_stack(stack + -8);
    store(named, stack);
  } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c || (opcode == 0xff && operation == 6)) {
    move_stack(stack + -8);
  } else if (opcode >> 3 == 0x58 >> 3) {
    pop(named);
  } else if (opcode == 0x8f || opcode == 0x9d) {  // pop into memory, or the flags
    move_stack(stack + 8);
  } else if (opcode == 0xc9) {  // leave
    move_stack(frame);
    pop(kRbp);
  } else if ((opcode == 0x81 || opcode == 0x83) && is_direct && instruction.operand == kRsp) {
    const int64_t amount = instruction.immediate;
    if (operation != 7)
      move_stack(operation == 0 ? stack + amount : operation == 5 ? stack + -amount : StackPlace{});
  } else if (opcode == 0x89) {  // mov
    is_direct ? assign(instruction.operand, instruction.reg, 0) : store(instruction.reg, in_memory);
  } else if (opcode == 0x8b) {  // mov
    is_direct ? assign(instruction.reg, instruction.operand, 0) : load(instruction.reg, in_memory);
  } else if (opcode == 0x8d) {  // lea
    assign(instruction.reg, instruction.base, instruction.displacement);
  } else if (computes_with_stack_pointer(instruction)) {
    move_stack({});
  }
}

StackEffect::Carrier* StackEffect::carrier(unsigned number) {
  return number == kR10 || number == kR13 ? &carriers_[number == kR10 ? 0 : 1] : nullptr;
}

StackPlace StackEffect::place_in(unsigned number) const {
  return number == kRsp ? stack : number == kRbp ? frame : StackPlace{};
}

void StackEffect::store(unsigned number, StackPlace place) {
  if (number == kRbp && !stored_frame.is_known()) stored_frame = place;
  if (Carrier* held = carrier(number)) held->was_stored = true;
}

void StackEffect::load(unsigned number, StackPlace place) {
  if (number == kRsp) move_stack({});
  if (Carrier* held = carrier(number)) held->loaded_from = place;
  if (number != kRbp) return;
  has_reloaded_frame = place.is_known() && place == stored_frame;
  // What has been stored may itself have been loaded, so that load stands.
  if (!has_reloaded_frame) restored_frame = place;
  frame = {};
}

void StackEffect::pop(unsigned number) {
  load(number, stack);
  move_stack(stack + 8);
  is_in_epilogue = number == kRbx || number == kRbp || number >= kR12;
}

void StackEffect::assign(unsigned number, unsigned source, int32_t offset) {
  const Carrier* from = carrier(source);
  if (number == kRsp && from != nullptr && !from->was_stored && offset < 0 &&
      from->loaded_from.base == StackPlace::Base::kFramePointer) {
    loaded_from = from->loaded_from;
    move_stack({StackPlace::Base::kLoaded, offset});
  } else if (number == kRsp) {
    move_stack(place_in(source) + offset);
  } else if (number == kRbp) {
    frame = place_in(source) + offset;
  } else if (Carrier* held = carrier(number)) {
    held->loaded_from = {};
  }
}

void StackEffect::move_stack(StackPlace place) {
  stack = place;
  is_in_epilogue = false;
}

}  // namespace nfr
