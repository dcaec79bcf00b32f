#include "unwind/pe_rule.hpp"

#include <algorithm>
#include <utility>

#include "runtime/cpu/cpu_abi.hpp"

namespace nfr {
namespace {

constexpr int64_t kPeWord = 8;
constexpr int64_t kMaxPeFrameSize = 1 << 30;
// In the numbering of x86's instructions.
constexpr unsigned kRbp = 5;
constexpr unsigned kMaxPops = 16;

enum PeStep : uint8_t {
  kPush = 0,
  kAllocateMuch = 1,
  kAllocateLittle = 2,
  kSetFrameRegister = 3,
  kSave = 4,
  kSaveFar = 5,
  kEpiloguePlace = 6,
  kSaveVector = 8,
  kSaveVectorFar = 9,
};

// A frame while it is taken down. The offsets are from the register that `kind` names.
struct Teardown {
  Rule::Kind kind = Rule::Kind::kFromStackPointer;
  int64_t stack_pointer = 0;
  std::optional<int64_t> saved_frame_pointer;

  void pop(unsigned number) {
    if (number == kRbp) saved_frame_pointer = stack_pointer;
    stack_pointer += kPeWord;
  }

  // Once only the return address is left.
  Rule rule() const {
    const int64_t size = stack_pointer + kPeWord;
    const int64_t saved = saved_frame_pointer.value_or(size) - size;
    if (size > kMaxPeFrameSize || saved > kMaxPeFrameSize) return {};
    Rule rule{.kind = kind,
              .frame_size = static_cast<int32_t>(size),
              .return_address_offset = -kPeWord,
              .frame_pointer_offset = static_cast<int32_t>(saved)};
    // A function may save it in the first word of its caller's frame, but an offset of 0 means "not saved".
    if (saved_frame_pointer == size) {
      rule.kind = Rule::Kind::kDetailed;
      rule.details.base =
          kind == Rule::Kind::kFromFramePointer ? kCpuAbi.frame_pointer : kCpuAbi.stack_pointer;
      rule.details.frame_pointer_from_base = true;
      rule.frame_pointer_offset = rule.frame_size;
    }
    return rule;
  }
};

// Undoes the steps that end within the first `done` bytes of the prologue. Empty if that has worked.
std::optional<Rule::Kind> undo_prologue(const PeUnwindInfo& info, Address done, Teardown& frame) {
  // Registers are saved at offsets from the stack pointer as the prologue leaves it.
  int64_t bottom = frame.stack_pointer;
  std::optional<int64_t> saved_above_bottom;
  ByteReader in(info.steps);
  const auto near_operand = [&] { return in.native<uint16_t>() * kPeWord; };
  const auto far_operand = [&] { return int64_t{in.native<uint32_t>()}; };
  while (!in.at_end()) {
    const bool has_run = in.byte() <= done;
    const uint8_t both = in.byte();
    const unsigned step = both & 15;
    const unsigned detail = both >> 4;
    int64_t growth = 0;
    switch (step) {
      case kPush:
        if (has_run) frame.pop(detail);
        break;
      case kAllocateMuch: growth = detail == 0 ? near_operand() : far_operand(); break;
      case kAllocateLittle: growth = (detail + 1) * kPeWord; break;
      case kSetFrameRegister:
        if (!has_run) break;
        // The walker carries no other register.
        if (info.frame_register != kRbp) return Rule::Kind::kOtherStack;
        frame = {Rule::Kind::kFromFramePointer, bottom = -info.frame_offset};
        break;
      case kSave:
      case kSaveFar:
        if (const int64_t offset = step == kSave ? near_operand() : far_operand(); has_run && detail == kRbp)
          saved_above_bottom = offset;
        break;
      case kSaveVector: in.bytes(2); break;
      case kSaveVectorFar: in.bytes(4); break;
      case kEpiloguePlace:
        if (info.version == 1) return Rule::Kind::kNone;
        break;
      // Such as the frame of an interrupt, which holds the stack pointer to go on with.
      default: return Rule::Kind::kOtherStack;
    }
    if (has_run) frame.stack_pointer += growth;
  }
  if (saved_above_bottom && !frame.saved_frame_pointer)
    frame.saved_frame_pointer = bottom + *saved_above_bottom;
  return in.ok() ? std::nullopt : std::optional(Rule::Kind::kNone);
}

// As opposed to a place within a function, or to a cold part of one, which has a frame but no prologue.
bool is_entry_point(const PeFile& file, Address address) {
  const std::optional<PeFunction> function = file.function_at(address);
  if (!function) return true;
  const std::optional<PeUnwindInfo> info = file.unwind_info(*function);
  return function->start == address && info && !info->parent &&
         (info->prologue_size > 0 || info->steps.empty());
}

// Epilogues have no unwind data, but a fixed form: the frame is freed, registers are popped, and a return or
// a jump follows. Until the frame is freed the prologue's rule holds, so only the rest has to be read.
std::optional<Rule> rule_in_epilogue(const PeFile& file, Address address) {
  const ByteSpan code = file.bytes_at(address);
  ByteReader in(code);
  Teardown frame;
  for (unsigned pops = 0; pops <= kMaxPops; pops++) {
    uint8_t opcode = in.byte();
    const uint8_t rex = opcode >> 4 == 4 ? std::exchange(opcode, in.byte()) : 0;
    if (opcode >> 3 == 0x58 >> 3) {
      frame.pop((opcode & 7U) | (rex & 1U) << 3);
      continue;
    }
    if (opcode == 0xf2 || opcode == 0xf3) opcode = in.byte();
    bool leaves = opcode == 0xc3 || opcode == 0xc2;
    if (opcode == 0xe9 || opcode == 0xeb) {
      const int64_t distance = opcode == 0xe9 ? in.native<int32_t>() : in.native<int8_t>();
      const Address next = address + code.size() - in.remaining();
      leaves = pops > 0 || is_entry_point(file, next + static_cast<Address>(distance));
    } else if (opcode == 0xff) {
      // A needless REX.W tells a tail call from a switch. One through the table of imports needs none.
      const uint8_t operand = in.byte();
      leaves = (operand >> 3 & 7) == 4 && (pops > 0 || (rex & 8) != 0 || operand == 0x25);
    }
    return leaves && in.ok() ? std::optional(frame.rule()) : std::nullopt;
  }
  return std::nullopt;
}

// A function without an entry must leave the stack alone. GCC's stack probe, ___chkstk_ms, does not: it
// begins with `push rcx; push rax; cmp rax, 4096`.
Rule rule_without_entry(const PeFile& file, Address address) {
  constexpr std::string_view kProbeStart("\x51\x50\x48\x3d\x00\x10\x00\x00", 8);
  constexpr Address kProbeSize = 50;
  Teardown frame;
  for (Address offset = 1; offset < std::min(kProbeSize, address); offset++) {
    if (as_text(file.bytes_at(address - offset)).starts_with(kProbeStart))
      frame.stack_pointer = offset == 1 ? kPeWord : 2 * kPeWord;
  }
  return frame.rule();
}

}  // namespace

Rule compile_pe_rule(const PeFile& file, Address address, bool is_top) {
  if (!file.is_code(address)) return {};
  if (const std::optional<Rule> rule = is_top ? rule_in_epilogue(file, address) : std::nullopt) return *rule;
  std::optional<PeFunction> part = file.function_at(address);
  if (!part) return is_top ? rule_without_entry(file, address) : Rule{};
  Teardown frame;
  Address done = address - part->start;
  for (int links = 0; links < PeFile::kMaxChain; links++) {
    const std::optional<PeUnwindInfo> info = file.unwind_info(*part);
    if (!info) break;
    if (const std::optional<Rule::Kind> failure = undo_prologue(*info, done, frame)) return {*failure};
    if (!info->parent) return frame.rule();
    part = info->parent;
    done = ~Address{0};
  }
  return {};
}

}  // namespace nfr
