// The walker's way past a frame that needs a register which the sample does not have.

#include <algorithm>
#include <utility>

#include "unwind/walker.hpp"

namespace nfr {
namespace {

using Verdict = CallChecker::Verdict;

// A trial must not fail for its depth, or a caller further up would be taken in its place.
constexpr size_t kMaxTrialFrames = 16384;
// Room for pushed arguments, in a frame whose size is otherwise fixed.
constexpr Address kArgumentBytes = 256;

bool ends_with(std::span<const WalkedFrame> frames, std::span<const WalkedFrame> end) {
  return end.size() <= frames.size() &&
         std::ranges::equal(frames.last(end.size()), end, {}, &WalkedFrame::pc, &WalkedFrame::pc);
}

}  // namespace

// Locals that were never written still hold the frames of earlier calls, and those lead to the root too.
// So the scan starts above the locals that the prologue reserves, and each call on the way up must fit.
bool Walker::recover_frame(WalkPosition position) {
  walk_.guessed = true;
  // A second, laxer scan would lead a stale candidate to the root too.
  scans_left_ = 0;
  // Generated code cannot be read, so nothing would confirm a candidate.
  if (walk_.frames.back().module == nullptr) return false;
  const size_t known = walk_.frames.size();
  const Rule rule = rule_at(*walk_.frames.back().module, position.pc);
  const CodeOutline code = checker_.outline_around(position.pc);
  const bool has_rule = rule.kind != Rule::Kind::kNone;
  const bool is_fixed = code.frame_is_fixed && rule.kind == Rule::Kind::kFromFramePointer;
  const Address first = position.stack_pointer + code.least_frame_size + kCpuAbi.saved_return_address;

  std::vector<WalkedFrame> best;
  Fit best_fit = Fit::kStale;
  bool passed_a_call = false;
  for (Address slot = first; !is_fixed || slot - first <= kArgumentBytes; slot += sizeof(Address)) {
    const std::optional<Address> word = sample_->word_at(slot);
    if (!word) break;
    // What is left unexamined might have been better.
    if (words_left_-- <= 0 || trials_left_ <= 0 || !checker_.has_allowance() || !reader_.has_allowance())
      return false;
    Verdict verdict = check_call(*word, position.pc);
    const WalkPosition framed{position.pc, position.stack_pointer, slot - kCpuAbi.saved_return_address};
    const bool is_generated =
        modules_->find(*word) == nullptr && caller_by_frame_pointer(framed, *sample_, *modules_);
    if (is_generated && is_fixed && slot == first) verdict = Verdict::kPossible;
    // Without unwind data tail calls go unseen, so a call that seemed to lead elsewhere may be the one.
    passed_a_call |= !has_rule && (verdict == Verdict::kRefuted || is_generated);
    const bool worth_a_trial = verdict == Verdict::kConfirmed ||
                               (verdict == Verdict::kPossible && best_fit < Fit::kPossible && !passed_a_call);
    if (!worth_a_trial) continue;

    if (try_frame(framed, rule, code.prologues == 0 && (has_rule || verdict == Verdict::kPossible))) {
      const Fit fit = is_fixed && slot == first ? Fit::kCertain : fit_of_trial(known, verdict);
      if (fit == Fit::kCertain || (is_fixed && fit != Fit::kStale)) return true;
      // Frames that lead back through this function tell who called it. Others are older remains.
      const std::span<const WalkedFrame> callers = std::span(walk_.frames).subspan(known);
      const bool is_reentry_caller =
          callers.size() < best.size() && ends_with(best, callers) &&
          checker_.in_same_function(position.pc, best[best.size() - callers.size() - 1].pc);
      if (fit > best_fit && (best.empty() || is_reentry_caller)) {
        best = walk_.frames;
        best_fit = fit;
      }
    }
    // It may be the true one, with a frame further up in the way.
    passed_a_call |= verdict == Verdict::kConfirmed && walk_.frames.size() == known;
    walk_.frames.resize(known);
  }
  if (best.empty() || trials_left_ <= 0) return false;
  walk_.frames = std::move(best);
  return true;
}

// Without unwind data the checker does not know where functions begin and end.
Verdict Walker::check_call(Address word, Address callee) {
  const MappedModule* mapped = modules_->find(callee);
  if (!kFollowsCode || mapped == nullptr || mapped->module->frame_entry(callee - mapped->bias))
    return checker_.check(word, callee);
  return fit_of_call(word, {callee, 0, kUnknownFramePointer}).verdict;
}

// Whether the root is reached if the frame pointer is as in `framed`, or if at least the return address is
// where that one would have it.
bool Walker::try_frame(const WalkPosition& framed, const Rule& rule, bool may_be_frameless) {
  const Address slot = framed.frame_pointer + kCpuAbi.saved_return_address;
  const Address word = *sample_->word_at(slot);
  const size_t known = walk_.frames.size();
  std::optional<WalkPosition> with_frame;
  if (rule.kind == Rule::Kind::kFromFramePointer) {
    const Address caller_stack = slot - static_cast<Address>(rule.return_address_offset);
    const Address saved = caller_stack + static_cast<Address>(rule.frame_pointer_offset);
    with_frame = {word - 1, caller_stack, sample_->word_at(saved).value_or(kUnknownFramePointer)};
  } else if (rule.kind >= Rule::Kind::kDetailed) {
    // A function that realigns the stack keeps a copy of its return address beside its frame pointer.
    libunwind_index_.reset();
    Anchor anchor{framed, known - 1};
    with_frame = step_slowly(framed, anchor);
    if (with_frame && with_frame->pc-- != word) with_frame.reset();
  } else {
    with_frame = caller_by_frame_pointer(framed, *sample_, *modules_);
  }

  const auto reaches_root = [&](const WalkPosition& caller) {
    if (trials_left_-- <= 0 || caller.stack_pointer <= framed.stack_pointer) return false;
    const size_t most_frames = std::exchange(most_frames_, std::max(most_frames_, kMaxTrialFrames));
    const bool reached = walk_from(caller);
    if (!reached && walk_.frames.size() >= most_frames_) trials_left_ = 0;
    most_frames_ = most_frames;
    if (!reached) walk_.frames.resize(known);
    return reached;
  };
  if (with_frame && reaches_root(*with_frame)) return true;
  return may_be_frameless && rule.kind != Rule::Kind::kFromFramePointer &&
         reaches_root({word - 1, slot + sizeof(Address), kUnknownFramePointer});
}

// Where stale frames join the live ones, the live call was to another function than the stale one above it.
Walker::Fit Walker::fit_of_trial(size_t known, Verdict first_call) {
  const std::vector<WalkedFrame>& frames = walk_.frames;
  const Address recovered = frames[known - 1].pc;
  const bool has_rule = rule_at(*frames[known - 1].module, recovered).kind != Rule::Kind::kNone;
  bool reenters = false;
  for (size_t index = known; index < frames.size(); index++) {
    const WalkedFrame& callee = frames[index];
    reenters |= checker_.in_same_function(recovered, callee.pc);
    if (index + 1 == frames.size() || callee.module == nullptr) continue;
    // No call links a signal's frame to the code that it interrupted.
    const Rule rule = rule_at(*callee.module, callee.pc);
    if (rule.is_signal_frame) continue;
    // The verdict on code without unwind data is rough, and serves only where there is no better one.
    if (rule.kind == Rule::Kind::kNone && has_rule && !kFollowsCode) continue;
    const Address word = frames[index + 1].pc + 1;
    const Verdict verdict = check_call(word, callee.pc);
    if (verdict == Verdict::kRefuted || !checker_.has_allowance() || !reader_.has_allowance() ||
        (verdict == Verdict::kPossible && checker_.calls_directly(word, recovered))) {
      return Fit::kStale;
    }
  }
  return first_call == Verdict::kConfirmed ? Fit::kCertain : reenters ? Fit::kLastResort : Fit::kPossible;
}

}  // namespace nfr
