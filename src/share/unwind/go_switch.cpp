// The walker's way past a function of Go's runtime that may have switched to the thread's own stack.

#include "unwind/walker.hpp"

namespace nfr {
namespace {

constexpr Address kMaxGoFrameWords = 1024;

}  // namespace

// The switch leaves the frame pointer alone, so that leads back to the stack on which the function was
// called.
std::optional<WalkPosition> Walker::step_across_switch(const Rule& rule, const WalkPosition& position) {
  constexpr Address kWord = sizeof(Address);
  if (rule.frame_size == 0) return std::nullopt;
  const MappedModule& mapped = *walk_.frames.back().module;
  const auto caller_at = [&](Address slot, Address frame_pointer) -> std::optional<WalkPosition> {
    const Address word = sample_->word_at(slot).value_or(0);
    if (fit_of_call(word, position).verdict != CallChecker::Verdict::kConfirmed) return std::nullopt;
    return WalkPosition{word - 1, slot + kWord, frame_pointer};
  };
  const Address frame = position.frame_pointer;
  const auto frame_size = static_cast<Address>(rule.frame_size);
  if (frame_size > kWord) {
    if (const auto caller = caller_at(frame + kWord, sample_->word_at(frame).value_or(kUnknownFramePointer)))
      return caller;
    // Before the switch, as in a system call that needs none, the frame is as the table says.
    const Address slot = position.stack_pointer + frame_size - kWord;
    return frame == kUnknownFramePointer ? caller_at(slot, frame) : std::nullopt;
  }
  if (frame == kUnknownFramePointer) return caller_at(position.stack_pointer, frame);
  // It has no frame, so the frame pointer is its caller's, and lies as far above the return address as that
  // caller's frame is large.
  for (Address size = kWord; size <= kMaxGoFrameWords * kWord; size += kWord) {
    const std::optional<Address> word = sample_->word_at(frame - size);
    if (!word) break;
    if (!mapped.contains(*word)) continue;
    const Rule outer = rule_at(mapped, *word - 1);
    if (static_cast<Address>(outer.frame_size) != size + kWord) continue;
    if (const auto caller = caller_at(frame - size, frame)) return caller;
  }
  return std::nullopt;
}

}  // namespace nfr
