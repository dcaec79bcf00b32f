// The walker's way past a frame that has no unwind data. Old return addresses lie in every unused local, and
// a function without a frame pointer leaves its caller's in place. So each guess must fit the code of the
// call.

#include <algorithm>
#include <span>

#include "unwind/walker.hpp"

namespace nfr {
namespace {

// How far above the stack pointer a return address is looked for: one whose place the code confirms, and any.
constexpr Address kMaxConfirmedWords = 8192;
constexpr Address kScannedWords = 256;
// So near the stack pointer, a frame has no room for the remains of a call.
constexpr Address kBareFrameWords = 2;
// No code lies below it.
constexpr Address kLowestCode = 64 << 10;

Address slot_of_return_address(const WalkPosition& caller) {
  return caller.stack_pointer - static_cast<Address>(kCpuAbi.pushed_by_call);
}

// Whether only the C library lies between the root and what these frames have called.
bool is_thread_start(std::span<const WalkedFrame> frames) {
  return std::ranges::all_of(frames.first(frames.size() - 1), [](const WalkedFrame& frame) {
    return frame.module != nullptr && is_c_library(*frame.module->module);
  });
}

}  // namespace

Walker::CallFit Walker::fit_of_call(Address word, const WalkPosition& callee) {
  using Verdict = CallChecker::Verdict;
  const MappedModule* caller = modules_->find(word);
  const std::optional<CallSite> call = caller != nullptr ? call_before(word, *caller) : std::nullopt;
  if (!call) return {Verdict::kNoCall};
  if (!call->target) return {Verdict::kPossible};
  const FlowResult flow = reader_.flow(*caller, *call->target, callee.pc);
  if (flow.has_arrived) return {Verdict::kConfirmed, true, step_by_any(flow.rule, callee, *sample_)};
  // A case of a switch, or a handler of exceptions, is reached by no jump that can be followed.
  if (starts_function_of(*call->target, callee.pc, *caller)) return {Verdict::kConfirmed};
  return {flow.has_unknown_exits ? Verdict::kPossible : Verdict::kRefuted};
}

// `caller` has its return address as its pc.
bool Walker::can_be_caller(const WalkPosition& caller, const WalkPosition& callee) {
  const MappedModule* mapped = modules_->find(caller.pc - 1);
  // Generated code cannot be read.
  if (mapped == nullptr || !mapped->module->file().is_code(caller.pc - 1 - mapped->bias))
    return mapped == nullptr && caller.pc > kLowestCode && !sample_->word_at(caller.pc);
  const CallFit fit = fit_of_call(caller.pc, callee);
  // No call precedes the return from a signal handler or a coroutine.
  if (fit.verdict == CallChecker::Verdict::kNoCall)
    return rule_at(*mapped, caller.pc - 1).is_signal_frame || is_entry_code(caller.pc - 1, true, *modules_);
  return fit.verdict != CallChecker::Verdict::kRefuted &&
         (!fit.caller || fit.caller->stack_pointer == caller.stack_pointer);
}

std::optional<WalkPosition> Walker::step_by_code(const ReadRule& read, const WalkPosition& position) {
  std::optional<WalkPosition> caller = step_by_any(read.rule, position, *sample_);
  if (!caller || (read.is_doubtful && is_generated(caller->pc - 1)) || !can_be_caller(*caller, position))
    return std::nullopt;
  caller->pc--;
  return caller;
}

std::optional<WalkPosition> Walker::step_by_frame_pointer(const WalkPosition& position) {
  using Verdict = CallChecker::Verdict;
  const std::optional<WalkPosition> caller = caller_by_frame_pointer(position, *sample_, *modules_);
  if (!caller) return std::nullopt;
  const CallFit fit = fit_of_call(caller->pc + 1, position);
  if (fit.verdict == Verdict::kRefuted) return std::nullopt;
  if (fit.is_traced)
    return fit.caller && fit.caller->stack_pointer == caller->stack_pointer ? caller : std::nullopt;
  // Generators keep the chain, or else use the register for values that lead to no frame.
  if (is_generated(position.pc)) return caller;
  // If the frame pointer is an outer function's, this one's return address lies below it.
  const Address first = position.stack_pointer;
  if ((position.frame_pointer - first) / sizeof(Address) > kMaxConfirmedWords) return std::nullopt;
  for (Address slot = first; slot < position.frame_pointer; slot += sizeof(Address)) {
    const CallFit rival = fit_of_call(return_address_in(sample_->word_at(slot).value_or(0)), position);
    if (rival.verdict >= Verdict::kPossible) return std::nullopt;
  }
  return caller;
}

// For a function with no path to a return. The code from the target of a call tells the size of the frame,
// and so whether that call's return address is in the right place.
std::optional<WalkPosition> Walker::step_by_traced_call(const WalkPosition& position) {
  for (Address word = 0; word < kMaxConfirmedWords && reader_.has_allowance(); word++) {
    const Address slot = position.stack_pointer + word * sizeof(Address);
    const std::optional<Address> candidate = sample_->word_at(slot);
    if (!candidate) break;
    std::optional<WalkPosition> caller = fit_of_call(return_address_in(*candidate), position).caller;
    if (!caller || slot_of_return_address(*caller) != slot) continue;
    caller->pc--;
    return caller;
  }
  return std::nullopt;
}

// For a frame whose size is unknown. Only the first word that may be its return address is tried. Unless
// there is reason to believe that it is not an old one, it must lead straight into the start of the thread.
bool Walker::scan_for_caller(const WalkPosition& position, bool is_code_followed) {
  std::optional<Address> found;
  bool is_believed = false;
  for (Address word = 0; word < kScannedWords; word++) {
    const Address slot = position.stack_pointer + word * sizeof(Address);
    const Address candidate = return_address_in(sample_->word_at(slot).value_or(0));
    if (!is_code_followed && !could_return_from(candidate, position.pc, *modules_)) continue;
    const CallFit fit = fit_of_call(candidate, position);
    if (fit.verdict < CallChecker::Verdict::kPossible) continue;
    is_believed = !found && !is_code_followed;
    if (found) break;
    found = slot;
    if (!is_believed || word < kBareFrameWords || fit.verdict == CallChecker::Verdict::kConfirmed) break;
  }
  if (!found) return false;
  const size_t known = walk_.frames.size();
  const Address pc = return_address_in(*sample_->word_at(*found)) - 1;
  // The function has left the frame pointer alone, or has saved it first of all.
  const Address saved = sample_->word_at(*found - sizeof(Address)).value_or(kUnknownFramePointer);
  if (!try_caller({pc, *found + sizeof(Address), position.frame_pointer}) &&
      !try_caller({pc, *found + sizeof(Address), saved})) {
    return false;
  }
  if (is_believed || is_thread_start(std::span(walk_.frames).subspan(known))) return true;
  walk_.frames.resize(known);
  return false;
}

// For a function that keeps its caller's stack pointer in the red zone, which some sources cannot copy. Its
// caller is taken only if exactly one direct call of it leads to the root.
bool Walker::recover_red_zone(const Rule& rule, const WalkPosition& position) {
  walk_.guessed = true;
  const size_t known = walk_.frames.size();
  std::vector<WalkedFrame> found;
  for (Address word = 0; word < kMaxConfirmedWords; word++) {
    const Address slot = position.stack_pointer + word * sizeof(Address);
    const std::optional<Address> candidate = sample_->word_at(slot);
    if (!candidate) break;
    if (fit_of_call(*candidate, position).verdict != CallChecker::Verdict::kConfirmed) continue;
    const Address caller_stack = slot - static_cast<Address>(rule.return_address_offset);
    const std::optional<Address> frame_pointer =
        rule.frame_pointer_offset == 0
            ? position.frame_pointer
            : sample_->word_at(caller_stack + static_cast<Address>(rule.frame_pointer_offset));
    if (!try_caller({*candidate - 1, caller_stack, frame_pointer.value_or(kUnknownFramePointer)})) continue;
    const bool is_first = found.empty();
    found = walk_.frames;
    walk_.frames.resize(known);
    if (!is_first) return false;
  }
  // What is left unexamined might have been a rival.
  if (found.empty() || scans_left_ <= 0 || !reader_.has_allowance()) return false;
  walk_.frames = std::move(found);
  return true;
}

// Keeps the frames from `caller` on if they reach the root, and each call among them can have led to the
// next. Where old frames join the live ones, the live call is mostly to another function.
bool Walker::try_caller(const WalkPosition& caller) {
  const size_t known = walk_.frames.size();
  bool fits = scans_left_-- > 0 && walk_from(caller);
  for (size_t index = known; fits && index + 1 < walk_.frames.size(); index++) {
    const WalkedFrame callee = walk_.frames[index];
    if (callee.module != nullptr && rule_at(*callee.module, callee.pc).is_signal_frame) continue;
    const CallFit fit = fit_of_call(walk_.frames[index + 1].pc + 1, {callee.pc, 0, kUnknownFramePointer});
    fits = fit.verdict != CallChecker::Verdict::kRefuted;
  }
  if (!fits) walk_.frames.resize(known);
  return fits;
}

bool Walker::is_generated(Address pc) const {
  const MappedModule* mapped = modules_->find(pc);
  return mapped == nullptr || !mapped->module->file().is_code(pc - mapped->bias);
}

}  // namespace nfr
