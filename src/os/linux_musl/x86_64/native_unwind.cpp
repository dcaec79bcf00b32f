// musl has next to no unwind data, so its code stands in: the way from an instruction to a return shows
// where the return address is. Scanning the stack instead would often find that of an earlier call.

#include "runtime/cpu/native_unwind.hpp"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <set>

#include "linux_musl/x86_64/instruction.hpp"
#include "runtime/cpu/call_site.hpp"
#include "runtime/cpu/frame_rule.hpp"

namespace nfr {
namespace {

constexpr unsigned kRsp = 4;
constexpr unsigned kRbp = 5;
constexpr size_t kMaxFollowedInstructions = 4096;
constexpr int64_t kMaxFollowedFrameSize = 1 << 24;

// An address, from the stack or the frame pointer as it was at the start of the way.
struct StackPlace {
  Rule::Kind base = Rule::Kind::kNone;
  int64_t offset = 0;

  bool operator==(const StackPlace&) const = default;
};

struct Way {
  Address pc = 0;
  StackPlace stack{Rule::Kind::kFromStackPointer};
  StackPlace frame{Rule::Kind::kFromFramePointer};
  // Where this way has pushed the frame pointer, and where it has popped one that it had not pushed.
  StackPlace pushed_frame;
  StackPlace saved_frame;
  StackPlace at_first_call;

  void pop_frame_pointer() {
    if (stack != pushed_frame) saved_frame = stack;
    stack.offset += 8;
  }
};

void apply_to_stack(const Instruction& instruction, Way& way) {
  const unsigned opcode = instruction.opcode;
  const bool names_rbp = (opcode & 7) == kRbp && (instruction.rex & 1) == 0;
  const bool is_on_rsp = instruction.mode == 3 && instruction.operand == kRsp;
  const unsigned operation = instruction.reg & 7;
  if (opcode >> 3 == 0x50 >> 3) {  // push
    way.stack.offset -= 8;
    if (names_rbp) way.pushed_frame = way.stack;
  } else if (opcode == 0x68 || opcode == 0x6a || (opcode == 0xff && operation == 6)) {  // push
    way.stack.offset -= 8;
  } else if (opcode >> 3 == 0x58 >> 3 && !names_rbp) {  // pop
    way.stack.offset += 8;
  } else if (opcode >> 3 == 0x58 >> 3 || opcode == 0xc9) {  // pop %rbp, leave
    if (opcode == 0xc9) way.stack = way.frame;
    way.pop_frame_pointer();
  } else if ((opcode == 0x81 || opcode == 0x83) && is_on_rsp) {  // add, sub, or else and
    way.stack.offset += operation == 0 ? instruction.immediate : -int64_t{instruction.immediate};
    if (operation != 0 && operation != 5) way.stack = {};
  } else if (opcode == 0x89 && instruction.mode == 3 && instruction.reg == kRsp) {  // mov %rsp, ...
    if (instruction.operand == kRbp) way.frame = way.stack;
  } else if ((opcode == 0x89 || opcode == 0x01 || opcode == 0x29) && is_on_rsp) {  // mov, add, sub
    way.stack = opcode == 0x89 && instruction.reg == kRbp ? way.frame : StackPlace{};
  } else if ((opcode == 0x8d || opcode == 0x8b) && instruction.reg == kRsp) {  // lea, mov
    const bool is_from_rbp = opcode == 0x8d && instruction.mode != 0 && instruction.operand == kRbp;
    way.stack =
        is_from_rbp ? StackPlace{way.frame.base, way.frame.offset + instruction.displacement} : StackPlace{};
  }
}

Rule rule_at_return(const Way& way) {
  const auto [base, offset] = way.stack;
  if (offset < 0 || offset > kMaxFollowedFrameSize) return {};
  // A way past a call that never returns runs into the next function, and ends with the wrong alignment.
  if (way.at_first_call.base == base && (offset - way.at_first_call.offset) % 16 != 8) return {};
  const int64_t frame_size = offset + 8;
  const int64_t saved = way.saved_frame.base == base ? way.saved_frame.offset - frame_size : 0;
  return {base, false, static_cast<int32_t>(frame_size), -8, static_cast<int32_t>(saved)};
}

// The ways with the fewest calls come first.
Rule follow_to_return(const CodeImage& image, const Way& start) {
  std::deque<Way> ways{start};
  for (std::set<Address> seen; !ways.empty() && seen.size() < kMaxFollowedInstructions;) {
    Way way = ways.front();
    ways.pop_front();
    const auto instruction =
        seen.insert(way.pc).second ? decode_instruction(image.bytes_at(way.pc)) : std::nullopt;
    if (!instruction) continue;
    way.pc += instruction->size;
    const unsigned opcode = instruction->opcode;
    const unsigned indirect = opcode == 0xff ? instruction->reg & 7 : 0;
    const bool is_jump = opcode == 0xe9 || opcode == 0xeb;
    const bool is_branch = opcode >> 4 == 0x7 || opcode >> 4 == (Instruction::kEscaped + 0x80) >> 4;
    const bool is_trap = opcode == 0xf4 || opcode == 0xcc || opcode == Instruction::kEscaped + 0x0b;
    if (opcode == 0xc3) {
      if (const Rule rule = rule_at_return(way); rule.kind != Rule::Kind::kNone) return rule;
    } else if (opcode == 0xe8 || indirect == 2) {
      if (way.at_first_call.base == Rule::Kind::kNone) way.at_first_call = way.stack;
      ways.push_back(way);
    } else if (is_jump || is_branch) {
      if (is_branch) ways.push_front(way);
      way.pc += static_cast<Address>(instruction->immediate);
      ways.push_front(way);
    } else if (!is_trap && indirect != 4) {
      apply_to_stack(*instruction, way);
      ways.push_front(way);
    }
  }
  return {};
}

bool has_code(const CodeImage& image, Address address, ByteSpan expected) {
  return std::ranges::equal(slice(image.bytes_at(address), 0, expected.size()), expected);
}

// A 0xff followed by pushes can read as an indirect call too, but its pointer is then seldom aligned and
// near.
bool has_likely_pointer(const Instruction& call, Address end) {
  constexpr int64_t kFarthestPointer = 1 << 30;
  const bool is_from_pc = call.mode == 0 && (call.operand & 7) == kRbp;
  return (static_cast<Address>(call.displacement) + (is_from_pc ? end : 0)) % 8 == 0 &&
         std::abs(int64_t{call.displacement}) < kFarthestPointer;
}

// Unlike pd_call_before it judges the operand, since a false call would give a wrong frame size.
bool follows_call(const CodeImage& image, Address address) {
  for (size_t size = 2; size <= kMaxCallSize; size++) {
    const auto call = decode_instruction(slice(image.bytes_at(address - size), 0, size));
    if (!call || call->size != size) continue;
    if (call->opcode == 0xe8 && !image.bytes_at(address + static_cast<Address>(call->immediate)).empty())
      return true;
    if (call->opcode == 0xff && (call->reg & 7) == 2 && has_likely_pointer(*call, address)) return true;
  }
  return false;
}

// A handler returns to it with the stack pointer at the ucontext_t.
Rule signal_return_rule() {
  constexpr uint8_t kStackPointer = 7;
  return {.kind = Rule::Kind::kDetailed,
          .is_signal_frame = true,
          .frame_size = 160,
          .return_address_offset = 168,
          .frame_pointer_offset = 120,
          .details = {.base = kStackPointer,
                      .is_chained = true,
                      .return_address_from_base = true,
                      .frame_pointer_from_base = true}};
}

}  // namespace

Rule pd_native_unwind_rule(const CodeImage& image, Address address) {
  // xor %ebp, %ebp; pop %rdi; call *%r9
  constexpr uint8_t kThreadStart[] = {0x31, 0xed, 0x5f, 0x41, 0xff, 0xd1};
  // mov $SYS_rt_sigreturn, %rax; syscall
  constexpr uint8_t kSignalReturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
  const Address next = address + 1;
  if (has_code(image, next - sizeof kThreadStart, kThreadStart)) return {Rule::Kind::kRoot};
  if (has_code(image, next, kSignalReturn) || has_code(image, address, kSignalReturn))
    return signal_return_rule();

  const bool is_caller = follows_call(image, next);
  Way way{is_caller ? next : address};
  if (is_caller) way.at_first_call = way.stack;
  return follow_to_return(image, way);
}

}  // namespace nfr
