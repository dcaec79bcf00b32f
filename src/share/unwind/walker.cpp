#include "unwind/walker.hpp"

#include "unwind/go_rule.hpp"

namespace nfr {
namespace {

constexpr size_t kMostCachedRules = 60000;
// How far above the stack pointer a return address is looked for, and how many are tried for one stack.
constexpr Address kScannedWords = 256;
constexpr int kMostScans = 16;
// The same for frames that need an unknown register.
constexpr int kMostRecoveryWords = 1 << 18;
constexpr int kMostTrials = 128;

std::optional<WalkPosition> step_by_rule(const Rule& rule, const WalkPosition& position,
                                         const StackSample& sample) {
  const Address base =
      rule.kind == Rule::Kind::from_stack_pointer ? position.stack_pointer : position.frame_pointer;
  const Address caller_stack = base + static_cast<Address>(rule.frame_size);
  const std::optional<Address> return_address =
      sample.word_at(caller_stack + static_cast<Address>(rule.return_address_offset));
  if (!return_address || caller_stack <= position.stack_pointer) return std::nullopt;
  WalkPosition caller{*return_address, caller_stack, position.frame_pointer};
  if (rule.frame_pointer_offset != 0) {
    // In an epilogue the slot may lie below the copy. By then the register has been restored.
    const Address slot = caller_stack + static_cast<Address>(rule.frame_pointer_offset);
    caller.frame_pointer = sample.word_at(slot).value_or(position.frame_pointer);
  }
  return caller;
}

bool lacks_register(const Rule& rule, const WalkPosition& position, const StackSample& sample) {
  if (!sample.only_pc_and_sp || rule.is_signal_frame || rule.kind == Rule::Kind::from_stack_pointer)
    return false;
  return rule.kind == Rule::Kind::complex || position.frame_pointer == kUnknownFramePointer;
}

}  // namespace

const Walk& Walker::walk(const StackSample& sample, const ModuleMap& modules, size_t most_frames) {
  if (rules_.size() > kMostCachedRules) rules_.clear();
  sample_ = &sample;
  modules_ = &modules;
  most_frames_ = most_frames;
  scans_left_ = kMostScans;
  walk_.frames.clear();
  walk_.guessed = false;
  const Address* registers = sample.top.registers;
  WalkPosition top{sample.top.pc, registers[kCpuAbi.stack_pointer], registers[kCpuAbi.frame_pointer]};
  if (sample.only_pc_and_sp) {
    top.frame_pointer = kUnknownFramePointer;
    words_left_ = kMostRecoveryWords;
    trials_left_ = kMostTrials;
    checker_.begin_sample(modules);
  }
  walk_.reached_root = kCpuAbi.register_count > 0 && walk_from(top);
  // Recovery walks to the root however far it is.
  if (walk_.frames.size() > most_frames) {
    walk_.frames.resize(most_frames);
    walk_.reached_root = false;
  }
  return walk_;
}

Rule Walker::rule_at(const MappedModule& mapped, Address pc) {
  const Address address = pc - mapped.bias;
  const std::pair<uint64_t, uint64_t> key(mapped.module->id(), address);
  if (const auto known = rules_.find(key); known != rules_.end()) return known->second;
  const std::optional<FrameEntry> entry = mapped.module->frame_table().find(address);
  return rules_[key] =
             entry ? compile_rule(*entry, address) : compile_go_rule(mapped.module->go_table(), address);
}

bool Walker::walk_from(WalkPosition position) {
  Anchor anchor{position, walk_.frames.size()};
  libunwind_index_.reset();
  const MappedModule* mapped = nullptr;
  while (walk_.frames.size() < most_frames_) {
    if (mapped == nullptr || !mapped->contains(position.pc)) mapped = modules_->find(position.pc);
    const bool is_caller = !walk_.frames.empty();
    walk_.frames.push_back({position.pc, mapped});
    const Rule rule = mapped != nullptr ? rule_at(*mapped, position.pc) : Rule{};
    if (rule.kind >= Rule::Kind::root) return rule.kind == Rule::Kind::root;
    // The system's return from a handler was never called: its address is its first instruction.
    if (rule.is_signal_frame && is_caller) walk_.frames.back().pc++;

    if (rule.kind != Rule::Kind::none) {
      const std::optional<WalkPosition> caller = rule.kind == Rule::Kind::complex
                                                     ? step_by_libunwind(anchor)
                                                     : step_by_rule(rule, position, *sample_);
      if (!caller) return lacks_register(rule, position, *sample_) && recover_frame(position);
      // Some runtimes end a stack with a null return address, but after a guess it is just a zero.
      if (caller->pc == 0) return !walk_.guessed;
      position = *caller;
      if (!rule.is_signal_frame) position.pc--;
      continue;
    }

    if (is_entry_code(position.pc, *modules_)) {
      if (is_caller && mapped->module->frame_table().find(position.pc + 1 - mapped->bias))
        walk_.frames.back().pc++;
      return true;
    }
    if (lacks_register(rule, position, *sample_)) return recover_frame(position);
    walk_.guessed = true;
    const std::optional<WalkPosition> caller = caller_by_frame_pointer(position, *sample_, *modules_);
    if (!caller) return scan_for_caller(position);
    position = *caller;
    anchor = {position, walk_.frames.size()};
    libunwind_index_.reset();
  }
  return false;
}

// A return address found this way is believed only if the walk from it reaches the root.
bool Walker::scan_for_caller(const WalkPosition& position) {
  const size_t frames_known = walk_.frames.size();
  for (Address word = 0; word < kScannedWords && scans_left_ > 0; word++) {
    const Address slot = position.stack_pointer + word * sizeof(Address);
    const std::optional<Address> candidate = sample_->word_at(slot);
    if (!candidate) break;
    if (!could_return_from(*candidate, position.pc, *modules_)) continue;
    // The function has left the frame pointer alone, or has saved it first of all.
    for (const Address frame_pointer :
         {position.frame_pointer, sample_->word_at(slot - sizeof(Address)).value_or(0)}) {
      if (scans_left_-- > 0 && walk_from({*candidate - 1, slot + sizeof(Address), frame_pointer}))
        return true;
      walk_.frames.resize(frames_known);
    }
  }
  return false;
}

// The frame may need any register, and only libunwind tracks them all. So it follows from the anchor.
std::optional<WalkPosition> Walker::step_by_libunwind(const Anchor& anchor) {
  if (!libunwind_index_) {
    Frame frame = anchor.index == 0 && !sample_->only_pc_and_sp ? sample_->top : Frame{};
    frame.pc = anchor.position.pc;
    frame.registers[kCpuAbi.stack_pointer] = anchor.position.stack_pointer;
    frame.registers[kCpuAbi.frame_pointer] = anchor.position.frame_pointer;
    if (!libunwind_.start(frame, *sample_, *modules_)) return std::nullopt;
    libunwind_index_ = anchor.index;
  }
  for (size_t& index = *libunwind_index_; index < walk_.frames.size(); index++) {
    // It must run no entry that compile_rule has not vetted.
    if (libunwind_.pc() - walk_.frames[index].pc > 1) return std::nullopt;
    if (libunwind_.step() != LibunwindCursor::Step::moved) return std::nullopt;
  }
  return WalkPosition{libunwind_.pc(), libunwind_.value_of(kCpuAbi.stack_pointer),
                      libunwind_.value_of(kCpuAbi.frame_pointer)};
}

}  // namespace nfr
