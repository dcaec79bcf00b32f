#include "runtime/cpu/code_flow.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <unordered_set>
#include <utility>
#include <vector>

#include "runtime/cpu/call_site.hpp"
#include "x86_64/instruction.hpp"
#include "x86_64/stack_effect.hpp"

namespace nfr {
namespace {

using PlaceBase = StackPlace::Base;

constexpr unsigned kMaxFollowedInstructions = 8192;
// How many calls deep it looks to see that a function returns.
constexpr int kMaxReturnDepth = 3;
constexpr Address kFarthestCase = 64 << 10;

enum class Transfer { kNone, kCall, kJump, kBranch, kReturn, kTailCall, kUnknownJump, kTrap };

Transfer transfer_of(const Instruction& instruction) {
  const unsigned opcode = instruction.opcode;
  const unsigned indirect = opcode == 0xff ? instruction.reg & 7 : 0;
  if (opcode == 0xe8 || indirect == 2) return Transfer::kCall;
  if (opcode == 0xe9 || opcode == 0xeb) return Transfer::kJump;
  if (opcode >> 4 == 0x7 || opcode >> 2 == 0xe0 >> 2 || opcode >> 4 == (Instruction::kEscaped + 0x80) >> 4)
    return Transfer::kBranch;
  if (opcode == 0xc3 || opcode == 0xc2) return Transfer::kReturn;
  // The linker's stubs jump through a pointer of the module's own. Any other may be a switch.
  if (indirect == 4 && instruction.base == Instruction::kNextInstruction) return Transfer::kTailCall;
  if (indirect == 4 || indirect == 5) return Transfer::kUnknownJump;
  const bool traps = opcode == 0xf4 || opcode == 0xcc || opcode == Instruction::kEscaped + 0x0b;
  return traps ? Transfer::kTrap : Transfer::kNone;
}

struct FlowPath {
  static constexpr size_t kNoCall = SIZE_MAX;

  Address pc = 0;
  StackEffect effect;
  // An index into the calls of its FlowSearch.
  size_t last_call = kNoCall;
  // `pc` is where that call returns to.
  bool is_returning = false;
};

// Visits each instruction that can be reached once, by the path with the fewest calls.
class FlowSearch {
 public:
  struct Call {
    StackPlace stack;
    std::optional<Address> target;
    size_t previous;
  };

  // Counts what it reads in `result`, and notes unknown exits there.
  FlowSearch(const FlowImage& image, Address start, bool follows_call, FlowResult& result)
      : image_(image), result_(result) {
    path_.pc = start;
    follows_call ? pass_call(std::nullopt) : waiting_.push_back(path_);
  }

  // Moves to the next instruction. False if there is none.
  bool advance() {
    if (instruction_) pass(*instruction_);
    for (instruction_.reset(); !instruction_ && !waiting_.empty(); waiting_.pop_front()) {
      path_ = waiting_.front();
      if (std::exchange(path_.is_returning, false) && is_dead_end(path_.pc)) continue;
      if (!seen_.insert(path_.pc).second) continue;
      if (result_.instructions_read++ < kMaxFollowedInstructions)
        instruction_ = decode_instruction(image_.bytes_at(path_.pc));
      result_.has_unknown_exits |= !instruction_;
    }
    return instruction_.has_value();
  }

  // As it is before the instruction.
  const FlowPath& path() const { return path_; }
  const Instruction& instruction() const { return *instruction_; }
  const Call& call(size_t index) const { return calls_[index]; }

 private:
  // For the end of a call. Zeros fill the gaps between sections, and would be read as an instruction.
  bool is_dead_end(Address address) const {
    return ByteReader(image_.bytes_at(address)).byte() == 0 || image_.ends_function(address);
  }

  void pass(const Instruction& instruction) {
    path_.pc += instruction.size;
    const Address target = path_.pc + static_cast<Address>(instruction.immediate);
    switch (transfer_of(instruction)) {
      case Transfer::kNone:
        path_.effect.apply(instruction);
        waiting_.push_front(path_);
        break;
      case Transfer::kCall:
        pass_call(instruction.opcode == 0xe8 ? std::optional(target) : std::nullopt);
        break;
      case Transfer::kBranch: waiting_.push_front(path_); [[fallthrough]];
      case Transfer::kJump:
        path_.pc = target;
        waiting_.push_front(path_);
        break;
      case Transfer::kTailCall:
      case Transfer::kUnknownJump: result_.has_unknown_exits = true; break;
      default: break;
    }
  }

  void pass_call(std::optional<Address> target) {
    calls_.push_back({path_.effect.stack, target, path_.last_call});
    path_.last_call = calls_.size() - 1;
    path_.is_returning = true;
    path_.effect.is_in_epilogue = false;
    waiting_.push_back(path_);
  }

  const FlowImage& image_;
  FlowResult& result_;
  FlowPath path_;
  std::optional<Instruction> instruction_;
  std::deque<FlowPath> waiting_;
  std::vector<Call> calls_;
  std::unordered_set<Address> seen_;
};

// For the end of a path that began at a function's entry.
Rule rule_after_entry(const StackEffect& effect) {
  const bool is_saved = effect.stored_frame.base == PlaceBase::kStackPointer && !effect.has_reloaded_frame;
  const int32_t saved = is_saved ? effect.stored_frame.offset - 8 : 0;
  // A frame pointer holds on every path, while another may have moved the stack pointer further.
  if (is_saved && effect.frame == effect.stored_frame && effect.frame.offset == -8)
    return {Rule::Kind::kFromFramePointer, false, 16, -8, saved};
  if (effect.stack.base != PlaceBase::kStackPointer || effect.stack.offset > 0) return {};
  return {Rule::Kind::kFromStackPointer, false, 8 - effect.stack.offset, -8, saved};
}

// For the start of a path that has come to a return.
Rule rule_before_return(const StackEffect& effect) {
  constexpr uint8_t kDwarfRbp = 6;
  const auto [base, offset] = effect.stack;
  const StackPlace saved = effect.restored_frame;
  if (base == PlaceBase::kLoaded && offset == -8 && saved.base == PlaceBase::kFramePointer) {
    return {.kind = Rule::Kind::kDetailed,
            .frame_size = effect.loaded_from.offset,
            .return_address_offset = -8,
            .frame_pointer_offset = saved.offset,
            .details = {.base = kDwarfRbp, .is_chained = true, .frame_pointer_from_base = true}};
  }
  if ((base != PlaceBase::kStackPointer && base != PlaceBase::kFramePointer) || offset < 0) return {};
  return {base == PlaceBase::kStackPointer ? Rule::Kind::kFromStackPointer : Rule::Kind::kFromFramePointer,
          false, offset + 8, -8, saved.base == base ? saved.offset - offset - 8 : 0};
}

std::optional<Address> target_of_call_before(const FlowImage& image, Address end) {
  const std::optional<Instruction> call = decode_instruction(slice(image.bytes_at(end - 5), 0, 5));
  if (!call || call->opcode != 0xe8) return std::nullopt;
  return end + static_cast<Address>(call->immediate);
}

bool find_return(const FlowImage& image, Address start, bool follows_call, int depth, FlowResult& result);

// A path past a call that never returns runs into the next function, whose return finds the stack aligned as
// for a call. A compiler leaves it so only to call a function of its own, which can be seen to return.
bool have_calls_returned(const FlowImage& image, const FlowSearch& search, Address start, int depth,
                         FlowResult& result) {
  const StackPlace at_return = search.path().effect.stack;
  for (size_t index = search.path().last_call; index != FlowPath::kNoCall;
       index = search.call(index).previous) {
    const auto& [stack, direct, previous] = search.call(index);
    // Only a frame pointer can bring back a stack pointer that is lost, and the next function has its own.
    if (stack.base != at_return.base || (at_return.offset - stack.offset) % 16 == 8) continue;
    const std::optional<Address> target = direct || index > 0 ? direct : target_of_call_before(image, start);
    if (!target || depth == kMaxReturnDepth || !find_return(image, *target, false, depth + 1, result))
      return false;
  }
  return true;
}

bool find_return(const FlowImage& image, Address start, bool follows_call, int depth, FlowResult& result) {
  for (FlowSearch search(image, start, follows_call, result); search.advance();) {
    const Transfer transfer = transfer_of(search.instruction());
    const StackEffect& effect = search.path().effect;
    const bool leaves =
        transfer == Transfer::kTailCall || (transfer == Transfer::kUnknownJump && effect.is_in_epilogue);
    // Nothing shows that the target of a tail call returns.
    if (transfer != Transfer::kReturn && (!leaves || depth > 0)) continue;
    const Rule rule = rule_before_return(effect);
    if (rule.kind == Rule::Kind::kNone ||
        !have_calls_returned(image, search, follows_call ? start : 0, depth, result))
      continue;
    result.rule = rule;
    result.passed_a_call = search.path().last_call != FlowPath::kNoCall;
    return true;
  }
  return false;
}

// The targets of a switch are not read. But in a loop its cases lead back to its jump, whose frame is known.
void find_case_of_switch(const FlowImage& image, Address entry, const std::vector<FlowPath>& jumps,
                         Address address, FlowResult& result) {
  const bool is_in_call =
      pd_call_before(slice(image.bytes_at(address + 1 - kMaxCallSize), 0, kMaxCallSize), address + 1)
          .has_value();
  for (FlowSearch search(image, address + (is_in_call ? 1 : 0), is_in_call, result); search.advance();) {
    const FlowPath& path = search.path();
    // It has come from another function.
    if (path.pc == entry) return;
    const auto jump = std::ranges::find(jumps, path.pc, &FlowPath::pc);
    if (jump == jumps.end()) continue;
    Rule rule = rule_after_entry(jump->effect);
    if (rule.kind == Rule::Kind::kFromStackPointer) {
      rule.frame_size += path.effect.stack.offset;
      if (path.effect.stack.base != PlaceBase::kStackPointer || rule.frame_size < 8) return;
    } else if (path.effect.frame != StackEffect().frame) {
      return;
    }
    result.has_arrived = result.passed_a_call = true;
    result.rule = rule;
    return;
  }
}

}  // namespace

const bool kFollowsCode = true;

FlowResult pd_flow_from_entry(const FlowImage& image, Address entry, Address address) {
  FlowResult result{.has_unknown_exits = false};
  std::vector<FlowPath> jumps;
  for (FlowSearch search(image, entry, false, result); search.advance();) {
    const FlowPath& path = search.path();
    const Transfer transfer = transfer_of(search.instruction());
    if (transfer == Transfer::kUnknownJump && address - entry < kFarthestCase) jumps.push_back(path);
    const bool is_in_call = transfer == Transfer::kCall && address == path.pc + search.instruction().size - 1;
    if (address != path.pc && !is_in_call) continue;
    result.has_arrived = true;
    result.passed_a_call = path.last_call != FlowPath::kNoCall;
    result.rule = rule_after_entry(path.effect);
    return result;
  }
  if (!jumps.empty()) find_case_of_switch(image, entry, jumps, address, result);
  return result;
}

FlowResult pd_flow_to_return(const FlowImage& image, Address address, bool is_in_call) {
  FlowResult result{.has_unknown_exits = false};
  result.has_arrived = find_return(image, address + (is_in_call ? 1 : 0), is_in_call, 0, result);
  if (!result.has_arrived) result.rule = {};
  return result;
}

}  // namespace nfr
