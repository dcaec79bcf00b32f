// The walker's way past a function of Go's runtime that may have switched to the thread's own stack.

#include "unwind/walker.hpp"

namespace nfr {
namespace {

constexpr Address kMaxGoFrameWords = 1024;

// Those from the frame that `frame_pointer` names. Empty unless the copy shows that the chain passes there.
std::span<const Address> returns_from(const StackSample& sample, Address frame_pointer) {
  std::optional<Address> link = sample.top.registers[kCpuAbi.frame_pointer];
  for (size_t index = 0; link && index < sample.chained_returns.size(); index++) {
    if (link == frame_pointer) return sample.chained_returns.subspan(index);
    link = sample.word_at(*link);
  }
  return {};
}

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

// Every Go function that makes a call keeps the chain.
bool Walker::follow_chain_across_switch(const Rule& rule, const WalkPosition& position) {
  const std::span<const Address> returns = returns_from(*sample_, position.frame_pointer);
  const MappedModule* go = walk_.frames.back().module;
  if (rule.frame_size == 0 || returns.empty() || !go->contains(returns[0])) return false;
  if (static_cast<Address>(rule.frame_size) > sizeof(Address)) {
    if (fit_of_call(returns[0], position).verdict != CallChecker::Verdict::kConfirmed) return false;
  } else {
    // It has no frame, so the chain begins above its caller. The call that is there names that one.
    const std::optional<CallSite> call = go->module->call_before(returns[0] - go->bias, go->bias);
    if (!call || !call->target || !go->contains(*call->target)) return false;
    walk_.frames.push_back({*call->target, go});
  }
  for (const Address address : returns) {
    if (!go->contains(address) || !go->module->go_table().find(address - 1 - go->bias)) return false;
    walk_.frames.push_back({address - 1, go});
    const Rule::Kind kind = rule_at(*go, address - 1).kind;
    if (kind >= Rule::Kind::kRoot) return kind == Rule::Kind::kRoot;
  }
  return false;
}

}  // namespace nfr
