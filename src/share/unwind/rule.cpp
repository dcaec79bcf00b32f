#include "unwind/rule.hpp"

#include "runtime/cpu/cpu_abi.hpp"
#include "runtime/cpu/frame_chain.hpp"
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
  kMakeUndefined = 0x07,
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
  // On CPUs without register windows it says that the return address is signed, which need not be known.
  kWindowSave = 0x2d,
  kArgumentsSize = 0x2e,
};

constexpr size_t kMaxRememberedRows = 16;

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

// The offset, if the expression only adds one to the frame pointer, as in a function that realigns the stack.
std::optional<int64_t> from_frame_pointer(ByteSpan expression) {
  ByteReader in(expression);
  const bool matches = in.byte() == 0x70 + kCpuAbi.frame_pointer;
  const int64_t offset = read_sleb128(in);
  return matches && in.ok() && in.at_end() ? std::optional(offset) : std::nullopt;
}

struct Location {
  enum class Kind : uint8_t { kUnchanged, kUndefined, kSaved, kSavedAtFramePointer, kInRegister, kComplex };
  Kind kind = Kind::kUnchanged;
  // Or the register's number.
  int64_t offset = 0;
};

// One row of the unwind table, with the columns that a Rule is made from.
struct Row {
  std::optional<uint64_t> cfa_register;
  int64_t cfa_offset = 0;
  // The frame address, less the addend, is stored at the register plus the offset.
  bool cfa_is_stored = false;
  int8_t cfa_addend = 0;
  bool has_new_window = false;
  Location return_address;
  Location frame_pointer;
  Location stack_pointer;
};

class Interpreter {
 public:
  Interpreter(const FrameEntry& entry, Address address) : entry_(entry), distance_(address - entry.start) {}

  std::optional<Row> run() {
    // libunwind would run on past an advance among these, into instructions that have not been vetted.
    if (!execute(entry_.cie_instructions) || arrived_) return std::nullopt;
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
      case kOffset: column(row_, operand) = {kSaved, factored(false)}; break;
      case kOffsetExtended:
      case kOffsetExtendedSigned: {
        Location& location = next_column();
        location = {kSaved, factored(instruction == kOffsetExtendedSigned)};
        break;
      }
      case kRestore: restore(operand); break;
      case kRestoreExtended: restore(read_uleb128(in_)); break;
      case kMakeUndefined: next_column() = {kUndefined}; break;
      case kSameValue: next_column() = {kUnchanged}; break;
      case kRegister: {
        Location& location = next_column();
        const uint64_t holder = read_uleb128(in_);
        location = {holder < kCpuAbi.register_count ? kInRegister : kComplex, static_cast<int64_t>(holder)};
        unsafe_ |= holder > kCpuAbi.register_count && !kCpuAbi.has_register_windows;
        break;
      }
      case kValueOffset:
      case kValueOffsetSigned:
        next_column() = {kComplex};
        read_uleb128(in_);
        break;
      case kExpression:
      case kValueExpression: {
        Location& location = next_column();
        const std::optional<int64_t> offset = from_frame_pointer(next_expression());
        location = {offset && instruction == kExpression ? kSavedAtFramePointer : kComplex,
                    offset.value_or(0)};
        break;
      }
      case kRememberState: remember(); break;
      case kRestoreState: recall(); break;
      case kDefineCfa:
      case kDefineCfaSigned:
        row_.cfa_is_stored = false;
        row_.cfa_register = read_uleb128(in_);
        row_.cfa_offset =
            instruction == kDefineCfa ? static_cast<int64_t>(read_uleb128(in_)) : factored(true);
        break;
      case kDefineCfaRegister: row_.cfa_register = read_uleb128(in_); break;
      case kDefineCfaOffset: row_.cfa_offset = static_cast<int64_t>(read_uleb128(in_)); break;
      case kDefineCfaOffsetSigned: row_.cfa_offset = factored(true); break;
      case kDefineCfaExpression: define_cfa(next_expression()); break;
      case kWindowSave: row_.has_new_window = kCpuAbi.has_register_windows; break;
      case kArgumentsSize: read_uleb128(in_); break;
      default: in_.fail();
    }
  }

  // Only a load from a register plus an offset, perhaps plus a constant, can do without libunwind.
  void define_cfa(ByteSpan expression) {
    ByteReader in(expression);
    const unsigned base = in.byte() - 0x70U;
    row_.cfa_offset = read_sleb128(in);
    const bool is_load = in.byte() == 0x06;
    const uint64_t addend = in.at_end() ? 0 : in.byte() == 0x23 ? read_uleb128(in) : UINT64_MAX;
    const bool is_simple =
        base < 32 && is_load && addend <= INT8_MAX && in.ok() && in.at_end() && base < kCpuAbi.register_count;
    row_.cfa_is_stored = true;
    row_.cfa_register = is_simple ? std::optional<uint64_t>(base) : std::nullopt;
    row_.cfa_addend = static_cast<int8_t>(is_simple ? addend : 0);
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

  ByteSpan next_expression() {
    const ByteSpan expression = in_.bytes(read_uleb128(in_));
    unsafe_ |= !is_harmless(expression);
    return expression;
  }

  void remember() {
    if (remembered_count_ == kMaxRememberedRows) return in_.fail();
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
  Row remembered_[kMaxRememberedRows];
  size_t remembered_count_ = 0;
};

// With room for the ABI's own offsets.
bool fits(int64_t offset) { return offset > -(1 << 30) && offset < 1 << 30; }

// Empty if it takes libunwind.
std::optional<Rule> rule_of(const Row& row, bool is_signal_frame) {
  using enum Location::Kind;
  const bool has_link_register = kCpuAbi.pushed_by_call == 0;
  // Where the frame address is not the caller's stack pointer, that is saved like any register.
  const bool follows_frame_address =
      row.stack_pointer.kind == kUnchanged || (kCpuAbi.frame_address_offset != 0 && !is_signal_frame);
  if (row.cfa_register.value_or(UINT64_MAX) >= kCpuAbi.register_count || !follows_frame_address ||
      row.frame_pointer.kind == kComplex || row.return_address.kind == kComplex ||
      (row.return_address.kind == kUnchanged && !has_link_register) || !fits(row.cfa_offset) ||
      !fits(row.return_address.offset) || !fits(row.frame_pointer.offset)) {
    return std::nullopt;
  }
  const bool from_frame = row.cfa_register == kCpuAbi.frame_pointer;
  if (!from_frame && row.return_address.kind == kSavedAtFramePointer) return std::nullopt;

  const auto offset_of = [](const Location& location) {
    return static_cast<int32_t>(location.kind == kSaved ? location.offset + kCpuAbi.frame_address_offset
                                : location.kind == kSavedAtFramePointer ? location.offset
                                                                        : 0);
  };
  const auto register_of = [](const Location& location) {
    return location.kind == kInRegister ? static_cast<uint8_t>(location.offset) : Rule::Details::kInMemory;
  };
  const Rule::Details details{static_cast<uint8_t>(*row.cfa_register),
                              row.return_address.kind == kUnchanged
                                  ? static_cast<uint8_t>(kCpuAbi.link_register)
                                  : register_of(row.return_address),
                              register_of(row.frame_pointer),
                              row.cfa_is_stored,
                              row.return_address.kind == kSavedAtFramePointer,
                              from_frame && row.frame_pointer.kind == kSavedAtFramePointer,
                              !from_frame && row.frame_pointer.kind == kSavedAtFramePointer,
                              row.cfa_addend};
  const bool from_stack = row.cfa_register == kCpuAbi.stack_pointer;
  const bool is_usual = (from_stack || from_frame) && !row.cfa_is_stored &&
                        row.return_address.kind == kSaved && row.frame_pointer.kind < kSavedAtFramePointer;
  return Rule{!is_usual    ? Rule::Kind::kDetailed
              : from_stack ? Rule::Kind::kFromStackPointer
                           : Rule::Kind::kFromFramePointer,
              is_signal_frame,
              static_cast<int32_t>(row.cfa_offset - kCpuAbi.frame_address_offset - kCpuAbi.stack_bias),
              offset_of(row.return_address),
              offset_of(row.frame_pointer),
              details};
}

}  // namespace

Rule compile_rule(const FrameEntry& entry, Address address) {
  Interpreter interpreter(entry, address);
  const std::optional<Row> row = interpreter.run();
  if (!row || interpreter.saw_unsafe_expression()) return {};
  if (row->return_address.kind == Location::Kind::kUndefined) return {Rule::Kind::kRoot};
  if (row->has_new_window) return pd_rule_by_convention();
  if (const std::optional<Rule> rule = rule_of(*row, entry.is_signal_frame)) return *rule;
  const bool is_safe = row->cfa_register.value_or(0) < kCpuAbi.register_count &&
                       entry.return_address_column <= kCpuAbi.register_count;
  return {is_safe ? Rule::Kind::kComplex : Rule::Kind::kNone, entry.is_signal_frame};
}

}  // namespace nfr
