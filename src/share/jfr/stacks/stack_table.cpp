#include "jfr/stacks/stack_table.hpp"

#include <bit>

namespace nfr::jfr {
namespace {

constexpr size_t kSpareFrames = 4096;

}  // namespace

void StackTable::begin() {
  frames_.clear();
  labels_.clear();
  modules_.clear();
  codes_.clear();
  awaited_.reset();
}

void StackTable::add_native(const std::shared_ptr<const Module>& module, Address offset) {
  frames_.push_back({FrameKind::kNative, module->id(), offset});
  if (std::ranges::find(modules_, &module) == modules_.end()) modules_.push_back(&module);
}

void StackTable::add_interpreted(const std::shared_ptr<const InterpretedCode>& code, uint64_t line) {
  frames_.push_back({FrameKind::kInterpreted, code->id, static_cast<Address>(line)});
  codes_.push_back(&code);
}

void StackTable::add_awaited(const std::shared_ptr<JitMap>& names, Address address, Nanos time) {
  frames_.push_back({FrameKind::kAwaited, 0, address});
  awaited_ = names;
  awaited_time_ = time;
}

void StackTable::add_label(FrameKind kind, std::string_view label) {
  frames_.push_back({kind, 0, labels_.size()});
  labels_.append(label).push_back('\0');
}

StackId StackTable::intern(bool reaches_root) {
  // Readers expect a frame.
  if (frames_.empty()) add_label(FrameKind::kUnknown, "");
  uint64_t sum = labels_.empty() ? 0 : MixingHash()(std::string_view(labels_));
  for (const StackFrame& frame : frames_)
    sum = sum * 0x100'0000'01b3 + frame.offset + std::rotl(frame.module, 40);
  const size_t hash = MixingHash()(sum);
  for (auto [entry, end] = stacks_.equal_range(hash); entry != end; ++entry) {
    const Stack& known = *entry->second;
    if (known.reaches_root == reaches_root && known.frames == frames_ && known.labels == labels_ &&
        known.awaited == awaited_)
      return entry->second;
  }

  if (frames_held_ >= frames_to_forget_at_) forget_unused();
  auto stack = std::make_shared<Stack>(Stack{frames_, labels_, reaches_root});
  stack->modules.reserve(modules_.size());
  for (const auto* module : modules_) stack->modules.push_back(*module);
  stack->codes.reserve(codes_.size());
  for (const auto* code : codes_) stack->codes.push_back(*code);
  stack->awaited = std::move(awaited_);
  stack->first_seen = awaited_time_;
  stacks_.emplace(hash, stack);
  frames_held_ += frames_.size();
  return stack;
}

StackId StackTable::with_leaf(const Stack& stack, std::string_view label) {
  begin();
  labels_ = stack.labels;
  awaited_ = stack.awaited;
  awaited_time_ = stack.first_seen;
  add_label(FrameKind::kPlaceholder, label);
  frames_.insert(frames_.end(), stack.frames.begin(), stack.frames.end());
  for (const auto& module : stack.modules) modules_.push_back(&module);
  for (const auto& code : stack.codes) codes_.push_back(&code);
  return intern(stack.reaches_root);
}

void StackTable::forget_unused() {
  frames_held_ = 0;
  std::erase_if(stacks_, [&](const auto& entry) {
    if (entry.second.use_count() == 1) return true;
    frames_held_ += entry.second->frames.size();
    return false;
  });
  frames_to_forget_at_ = 2 * frames_held_ + kSpareFrames;
}

}  // namespace nfr::jfr
