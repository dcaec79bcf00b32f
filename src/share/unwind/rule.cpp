#include "unwind/rule.hpp"

#include "runtime/cpu_abi.hpp"
#include "utilities/varint.hpp"

namespace nfr {
namespace {

// DWARF 5, section 7.24. The first three keep an operand in their low six bits.
enum Instruction : uint8_t {
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
  kNop = 0x00,
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kOffsetExtended = 0x05,
  kRestoreExtended = 0x06,
  kUndefined = 0x07,
  kSameValue = 0x08,
  kRegister = 0x09,
  kRememberState = 0x0a,
  kRestoreState = 0x0b,
  kDefineCfa = 0x0c,
  kDefineCfaRegister = 0x0d,
  kDefineCfaOffset = 0x0e,
  kDefineCfaExpression = 0x0f,
  kExpression = 0x10,
  kOffsetExtendedSigned = 0x11,
  kDefineCfaSigned = 0x12,
  kDefineCfaOffsetSigned = 0x13,
  kValueOffset = 0x14,
  kValueOffsetSigned = 0x15,
  kValueExpression = 0x16,
  kArgumentsSize = 0x2e,
};

constexpr size_t kMostRememberedRows = 16;

// libunwind trusts an expression: a branch can hang it and a division can crash it. Compilers and
// hand-written assembly need neither, so only straight-line operations are let through.
bool is_harmless(ByteSpan expression) {
  ByteReader in(expression);
  while (!in.at_end()) {
    const uint8_t operation = in.byte();
    const bool literal = operation >= 0x30 && operation <= 0x4f;
    const bool arithmetic = operation == 0x1a || operation == 0x1c || operation == 0x1e ||
                            operation == 0x21 || operation == 0x22 || operation == 0x24 || operation == 0x25;
    const bool comparison = operation >= 0x29 && operation <= 0x2e;
    const bool dereference_or_drop = operation == 0x06 || operation == 0x13;
    if (operation >= 0x70 && operation <= 0x70 + kCpuAbi.register_count) {
      read_sleb128(in);  // A register plus an offset.
    } else if (operation == 0x10 || operation == 0x11 || operation == 0x23) {
      read_uleb128(in);  // A constant, or adding one.
    } else if (operation >= 0x08 && operation <= 0x0f) {
      in.bytes(size_t{1} << (operation - 0x08) / 2);  // A constant of 1, 2, 4 or 8 bytes.
    } else if (!literal && !arithmetic && !comparison && !dereference_or_drop) {
      return false;
    }
  }
  return in.ok() && !expression.empty();
}

struct Location {
  enum class Kind : uint8_t { unchanged, undefined, saved, complex };
  Kind kind = Kind::unchanged;
  int64_t offset = 0;
};

// One row of the unwind table, with the columns that a Rule is made from.
struct Row {
  std::optional<uint64_t> cfa_register;
  int64_t cfa_offset = 0;
  Location return_address;
  Location frame_pointer;
  Location stack_pointer;
};

class Interpreter {
 public:
  Interpreter(const FrameEntry& entry, Address address) : entry_(entry), distance_(address - entry.start) {}

  std::optional<Row> run() {
    // libunwind would run on past an advance among these, into instructions that have not been vetted.
    if (!execute(entry_.common_instructions) || arrived_) return std::nullopt;
    initial_ = row_;
    return execute(entry_.instructions) ? std::optional(row_) : std::nullopt;
  }

  bool saw_unsafe_expression() const { return unsafe_; }

 private:
  bool execute(ByteSpan instructions) {
    in_ = ByteReader(instructions);
    while (!in_.at_end() && !arrived_) step(in_.byte());
    return in_.ok();
  }

  void step(uint8_t instruction) {
    using enum Location::Kind;
    const uint8_t operand = instruction & 0x3f;
    switch (instruction >= kAdvance ? instruction & 0xc0 : instruction) {
      case kNop: break;
      case kAdvance: advance(operand); break;
      case kAdvance1: advance(in_.byte()); break;
      case kAdvance2: advance(in_.native<uint16_t>()); break;
      case kAdvance4: advance(in_.native<uint32_t>()); break;
      case kOffset: column(row_, operand) = {saved, factored(false)}; break;
      case kOffsetExtended:
      case kOffsetExtendedSigned: {
        Location& location = next_column();
        location = {saved, factored(instruction == kOffsetExtendedSigned)};
        break;
      }
      case kRestore: restore(operand); break;
      case kRestoreExtended: restore(read_uleb128(in_)); break;
      case kUndefined: next_column() = {undefined}; break;
      case kSameValue: next_column() = {unchanged}; break;
      case kRegister:
        next_column() = {complex};
        unsafe_ |= read_uleb128(in_) > kCpuAbi.register_count;
        break;
      case kValueOffset:
      case kValueOffsetSigned:
        next_column() = {complex};
        read_uleb128(in_);
        break;
      case kExpression:
      case kValueExpression:
        next_column() = {complex};
        skip_expression();
        break;
      case kRememberState: remember(); break;
      case kRestoreState: recall(); break;
      case kDefineCfa:
      case kDefineCfaSigned:
        row_.cfa_register = read_uleb128(in_);
        row_.cfa_offset =
            instruction == kDefineCfa ? static_cast<int64_t>(read_uleb128(in_)) : factored(true);
        break;
      case kDefineCfaRegister: row_.cfa_register = read_uleb128(in_); break;
      case kDefineCfaOffset: row_.cfa_offset = static_cast<int64_t>(read_uleb128(in_)); break;
      case kDefineCfaOffsetSigned: row_.cfa_offset = factored(true); break;
      case kDefineCfaExpression:
        row_.cfa_register.reset();
        skip_expression();
        break;
      case kArgumentsSize: read_uleb128(in_); break;
      default: in_.fail();
    }
  }

  Location& column(Row& row, uint64_t number) {
    if (number == entry_.return_address_column) return row.return_address;
    if (number == kCpuAbi.frame_pointer) return row.frame_pointer;
    return number == kCpuAbi.stack_pointer ? row.stack_pointer : ignored_;
  }
  Location& next_column() { return column(row_, read_uleb128(in_)); }
  void restore(uint64_t number) { column(row_, number) = column(initial_, number); }

  int64_t factored(bool is_signed) {
    return static_cast<int64_t>(read_leb128(in_, is_signed) * static_cast<uint64_t>(entry_.data_alignment));
  }

  void advance(uint64_t steps) {
    const uint64_t bytes = steps * entry_.code_alignment;
    arrived_ = bytes > distance_;
    distance_ -= bytes;
  }

  void skip_expression() { unsafe_ |= !is_harmless(in_.bytes(read_uleb128(in_))); }

  void remember() {
    if (remembered_count_ == kMostRememberedRows) return in_.fail();
    remembered_[remembered_count_++] = row_;
  }

  void recall() {
    if (remembered_count_ == 0) return in_.fail();
    row_ = remembered_[--remembered_count_];
  }

  const FrameEntry& entry_;
  uint64_t distance_;
  ByteReader in_;
  bool arrived_ = false;
  bool unsafe_ = false;
  Row row_;
  Row initial_;
  Location ignored_;
  Row remembered_[kMostRememberedRows];
  size_t remembered_count_ = 0;
};

bool fits(int64_t offset) { return offset == static_cast<int32_t>(offset); }

}  // namespace

Rule compile_rule(const FrameEntry& entry, Address address) {
  using enum Location::Kind;
  Interpreter interpreter(entry, address);
  const std::optional<Row> row = interpreter.run();
  if (!row || interpreter.saw_unsafe_expression() || entry.return_address_column > kCpuAbi.register_count)
    return {};
  if (row->return_address.kind == undefined) return {Rule::Kind::root};

  const bool from_stack = row->cfa_register == kCpuAbi.stack_pointer;
  const bool simple = (from_stack || row->cfa_register == kCpuAbi.frame_pointer) &&
                      row->return_address.kind == saved && row->frame_pointer.kind != complex &&
                      row->stack_pointer.kind == unchanged && fits(row->cfa_offset) &&
                      fits(row->return_address.offset) && fits(row->frame_pointer.offset);
  if (!simple) {
    const bool safe = row->cfa_register.value_or(0) < kCpuAbi.register_count;
    return {safe ? Rule::Kind::complex : Rule::Kind::none, entry.is_signal_frame};
  }
  return {from_stack ? Rule::Kind::from_stack_pointer : Rule::Kind::from_frame_pointer, entry.is_signal_frame,
          static_cast<int32_t>(row->cfa_offset), static_cast<int32_t>(row->return_address.offset),
          static_cast<int32_t>(row->frame_pointer.offset)};
}

}  // namespace nfr
