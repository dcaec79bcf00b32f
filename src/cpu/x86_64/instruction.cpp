#include "x86_64/instruction.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace nfr {
namespace {

// What follows each opcode, 16 to a row. m: ModRM. 1, 2, z, q: an immediate of 1, 2, 2 or 4, or 8 bytes.
// b, Z: ModRM, then 1 or z. v: z, or q under REX.W. t, T: m, but b or Z for `test`. p: a prefix. ?: unknown.
constexpr std::string_view kOperandForms =
    "mmmm1z??mmmm1z??"
    "mmmm1z??mmmm1z??"
    "mmmm1zp?mmmm1zp?"
    "mmmm1zp?mmmm1zp?"
    "????????????????"
    "................"
    "???mppppzZ1b...."
    "1111111111111111"
    "bZ?bmmmmmmmmmmmm"
    "..........?....."
    "qqqq....1z......"
    "11111111vvvvvvvv"
    "bb2.??bZ?.2..1?."
    "mmmm???.mmmmmmmm"
    "11111111zz?1...."
    "p.pp..tT......mm"
    // After 0x0f.
    "mmmm?.....?.?m??"
    "mmmmmmmmmmmmmmmm"
    "????????mmmmmmmm"
    "......?.????????"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "bbbbmmm.????mmmm"
    "zzzzzzzzzzzzzzzz"
    "mmmmmmmmmmmmmmmm"
    "...mbm??...mbmmm"
    "mmmmmmmmmmbmmmmm"
    "mmbmbbbm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm";
static_assert(kOperandForms.size() == 2 * size_t{Instruction::kEscaped});

class InstructionReader {
 public:
  explicit InstructionReader(ByteSpan code) : code_(code) {}

  size_t position() const { return position_; }
  uint8_t peek() const { return position_ < code_.size() ? code_[position_] : 0; }
  uint8_t byte() { return static_cast<uint8_t>(number(1)); }

  // Zeros past the end. Only numbers of 1 and 4 bytes are of any use.
  int32_t number(size_t size) {
    const ByteSpan bytes = slice(code_, position_, size);
    position_ += size;
    int32_t value = bytes.size() == 1 ? (bytes[0] ^ 0x80) - 0x80 : 0;
    if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

 private:
  ByteSpan code_;
  size_t position_ = 0;
};

void read_modrm(InstructionReader& reader, Instruction& instruction) {
  const unsigned modrm = reader.byte();
  instruction.mode = modrm >> 6;
  instruction.reg = (modrm >> 3 & 7) | (instruction.rex & 4U) << 1;
  instruction.operand = (modrm & 7) | (instruction.rex & 1U) << 3;
  if (instruction.mode == 3) return;
  const bool has_sib = (modrm & 7) == 4;
  const unsigned sib = has_sib ? reader.byte() : 0;
  const unsigned base = (has_sib ? sib : modrm) & 7;
  const bool has_index = has_sib && ((sib >> 3 & 7) != 4 || (instruction.rex & 2) != 0);
  if (instruction.mode == 0 && base == 5) {
    if (!has_sib) instruction.base = Instruction::kNextInstruction;
  } else if (!has_index) {
    instruction.base = base | (instruction.rex & 1U) << 3;
  }
  instruction.displacement = reader.number(instruction.mode == 1                ? 1
                                           : instruction.mode == 2 || base == 5 ? 4
                                                                                : 0);
}

size_t immediate_size(char form, const Instruction& instruction, bool has_size_prefix) {
  const bool is_wide = (instruction.rex & 8) != 0;
  if ((form == 't' || form == 'T') && (instruction.reg & 7) > 1) return 0;
  if (form == '1' || form == 'b' || form == 't') return 1;
  if (form == '2') return 2;
  if (form == 'q' || (form == 'v' && is_wide)) return 8;
  if (form == 'm' || form == '.') return 0;
  return has_size_prefix && !is_wide ? 2 : 4;
}

// Reads the rest of an opcode that began with a VEX or EVEX prefix, and returns its form.
char read_vector_opcode(InstructionReader& reader, unsigned prefix) {
  const unsigned first = reader.byte();
  const unsigned map = prefix == 0xc5 ? 1 : first & (prefix == 0xc4 ? 31 : 7);
  reader.number(prefix == 0xc5 ? 0 : prefix == 0xc4 ? 1 : 2);
  const unsigned opcode = reader.byte();
  if (map != 1) return map == 3 ? 'b' : map == 2 || map == 5 || map == 6 ? 'm' : '?';
  return opcode == 0x77 ? '.' : kOperandForms[Instruction::kEscaped + opcode] == 'b' ? 'b' : 'm';
}

}  // namespace

std::optional<Instruction> decode_instruction(ByteSpan code) {
  constexpr size_t kMaxInstructionSize = 15;
  code = code.first(std::min(code.size(), kMaxInstructionSize));
  InstructionReader reader(code);
  Instruction instruction;
  bool has_size_prefix = false;
  while (kOperandForms[reader.peek()] == 'p') has_size_prefix |= reader.byte() == 0x66;
  if (reader.peek() >> 4 == 4) instruction.rex = reader.byte();
  instruction.opcode = reader.byte();
  if (instruction.opcode == 0x0f) instruction.opcode = Instruction::kEscaped + reader.byte();
  char form = kOperandForms[instruction.opcode];
  if (instruction.opcode == 0xc4 || instruction.opcode == 0xc5 || instruction.opcode == 0x62) {
    form = read_vector_opcode(reader, instruction.opcode);
  } else if (instruction.opcode == Instruction::kEscaped + 0x38 ||
             instruction.opcode == Instruction::kEscaped + 0x3a) {
    form = instruction.opcode == Instruction::kEscaped + 0x38 ? 'm' : 'b';
    reader.byte();
  }
  if (form == '?' || form == 'p') return std::nullopt;
  if (std::string_view("mbZtT").find(form) != std::string_view::npos) read_modrm(reader, instruction);
  instruction.immediate = reader.number(immediate_size(form, instruction, has_size_prefix));
  instruction.size = reader.position();
  return instruction.size <= code.size() ? std::optional(instruction) : std::nullopt;
}

}  // namespace nfr
