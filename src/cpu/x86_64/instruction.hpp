#pragma once

#include <optional>

#include "utilities/bytes.hpp"

namespace nfr {

// As much of an x86-64 instruction as its length and its effect on the stack depend on.
struct Instruction {
  // Added to an opcode that follows 0x0f.
  static constexpr unsigned kEscaped = 0x100;
  // Values of `base` that are no register.
  static constexpr unsigned kNextInstruction = 16;
  static constexpr unsigned kNoBase = 17;

  size_t size = 0;
  // Of a longer one, and of one with a VEX or EVEX prefix, only the start.
  unsigned opcode = 0;
  // Its REX prefix, or 0.
  uint8_t rex = 0;
  // The fields of the ModRM byte. The last two include their bit from the prefix.
  unsigned mode = 0;
  unsigned reg = 0;
  unsigned operand = 0;
  // Of an operand in memory that has no index.
  unsigned base = kNoBase;
  int32_t displacement = 0;
  int32_t immediate = 0;
};

// Fails for what is cut short or unknown.
std::optional<Instruction> decode_instruction(ByteSpan code);

}  // namespace nfr
