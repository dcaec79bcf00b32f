#include "unwind/walker.hpp"

#include "runtime/cpu/frame_chain.hpp"
#include "runtime/cpu/native_unwind.hpp"
#include "unwind/go_rule.hpp"
#include "unwind/pe_rule.hpp"

namespace nfr {
namespace {

constexpr size_t kMaxCachedRules = 60000;
// How far above the stack pointer a return address is looked for, and how many are tried for one stack.
constexpr Address kScannedWords = 256;
constexpr int kMaxScans = 16;
// The same for frames that need an unknown register.
constexpr int kMaxRecoveryWords = 1 << 18;
constexpr int kMaxTrials = 128;

Rule rule_from_port(const Module& module, Address address) {
  const ElfFile& file = module.elf();
  const CodeImage image{
      [&](Address start) { return file.bytes_at(start); },
      [&](uint32_t type) -> CodeImage::Segment {
        const elf::Segment* found = file.segment(static_cast<elf::SegmentType>(type));
        if (found == nullptr) return {};
        return {static_cast<Address>(found->address), slice(file.bytes(), found->offset, found->file_size)};
      }};
  return pd_native_unwind_rule(image, address);
}

[[gnu::noinline]] Rule find_rule(const Module& module, Address address) {
  if (const std::optional<FrameEntry> entry = module.frame_table().find(address)) {
    const Rule rule = compile_rule(*entry, address);
    // An empty entry describes a leaf, but assembly that has a frame may come with one too.
    const bool is_empty = as_text(entry->instructions).find_first_not_of('\0') == std::string_view::npos;
    if (rule.kind != Rule::Kind::kDetailed || !is_empty) return rule;
    const Rule own = rule_from_port(module, address);
    return own.kind != Rule::Kind::kNone ? own : rule;
  }
  Rule rule = compile_go_rule(module.go_table(), address);
  if (rule.kind == Rule::Kind::kNone) rule = rule_from_port(module, address);
  rule.may_begin_threads = rule.kind == Rule::Kind::kNone && begins_threads(module, address);
  return rule;
}

bool lacks_register(const Rule& rule, const WalkPosition& position, const StackSample& sample) {
  if (!sample.only_pc_and_sp || rule.is_signal_frame || rule.kind == Rule::Kind::kFromStackPointer)
    return false;
  return rule.kind >= Rule::Kind::kDetailed || position.frame_pointer == kUnknownFramePointer;
}

}  // namespace

const Walk& Walker::start_afresh() {
  rules_ = dense_map<decltype(rules_)>();
  checker_ = {};
  libunwind_index_.reset();
  walk_ = {};
  return walk_;
}

const Walk& Walker::walk(const StackSample& sample, const ModuleMap& modules, size_t most_frames) {
  if (rules_.size() > kMaxCachedRules) rules_.clear();
  sample_ = &sample;
  modules_ = &modules;
  most_frames_ = most_frames;
  scans_left_ = kMaxScans;
  walk_.frames.clear();
  walk_.guessed = false;
  const Address* registers = sample.top.registers;
  WalkPosition top{sample.top.pc, registers[kCpuAbi.stack_pointer], registers[kCpuAbi.frame_pointer]};
  if (sample.only_pc_and_sp) {
    top.frame_pointer = kUnknownFramePointer;
    words_left_ = kMaxRecoveryWords;
    trials_left_ = kMaxTrials;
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
  // Not kept, since it depends on whether the frame is the top one.
  if (const PeFile* pe = mapped.module->pe()) return compile_pe_rule(*pe, address, pc == sample_->top.pc);
  return rules_[key] = find_rule(*mapped.module, address);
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
    if (rule.kind >= Rule::Kind::kRoot) return rule.kind == Rule::Kind::kRoot;
    // The system's return from a handler was never called: its address is its first instruction.
    if (rule.is_signal_frame && is_caller) walk_.frames.back().pc++;

    if (rule.kind != Rule::Kind::kNone) {
      const std::optional<WalkPosition> caller = rule.kind >= Rule::Kind::kDetailed
                                                     ? step_slowly(position, anchor)
                                                     : step_by_rule(rule, position, *sample_);
      if (!caller) {
        // Not every first function says that it has no caller.
        if (is_caller && is_at_entry_point(position.pc, *mapped)) return true;
        return lacks_register(rule, position, *sample_) && recover_frame(position);
      }
      // Some runtimes end a stack with a null return address, but after a guess it is just a zero.
      if (caller->pc == 0) return !walk_.guessed;
      position = *caller;
      if (!rule.is_signal_frame) position.pc--;
      continue;
    }

    if (is_caller && rule.may_begin_threads) return true;
    if (is_entry_code(position.pc, *modules_)) {
      if (is_caller && mapped->module->frame_table().find(position.pc + 1 - mapped->bias))
        walk_.frames.back().pc++;
      return true;
    }
    if (lacks_register(rule, position, *sample_)) return recover_frame(position);
    walk_.guessed = true;
    if (!is_caller && !sample_->only_pc_and_sp && try_link_register(position)) return true;
    std::optional<WalkPosition> caller = caller_by_frame_pointer(position, *sample_, *modules_);
    if (const Rule chain = pd_rule_by_convention(); chain.kind != Rule::Kind::kNone) {
      caller = step_by_details(chain, position, *sample_, nullptr);
      if (!caller || caller->pc-- == 0) return caller.has_value();
    }
    if (!caller) return scan_for_caller(position);
    position = *caller;
    anchor = {position, walk_.frames.size()};
    libunwind_index_.reset();
  }
  return false;
}

bool Walker::try_link_register(const WalkPosition& position) {
  const std::optional<WalkPosition> caller = caller_by_link_register(position, sample_->top, *modules_);
  if (caller && walk_from(*caller)) return true;
  walk_.frames.resize(1);
  return false;
}

// For the last frame. It looks the rule up again, since handing it over slows the loop of walk_from.
std::optional<WalkPosition> Walker::step_slowly(const WalkPosition& position, const Anchor& anchor) {
  const Rule rule = rule_at(*walk_.frames.back().module, position.pc);
  if (rule.kind == Rule::Kind::kDetailed) {
    const bool has_registers = walk_.frames.size() == 1 && !sample_->only_pc_and_sp;
    if (const auto caller =
            step_by_details(rule, position, *sample_, has_registers ? &sample_->top : nullptr))
      return caller;
  }
  return step_by_libunwind(anchor);
}

// A return address found this way is believed only if the walk from it reaches the root.
bool Walker::scan_for_caller(const WalkPosition& position) {
  const size_t frames_known = walk_.frames.size();
  for (Address word = 0; word < kScannedWords && scans_left_ > 0; word++) {
    const Address slot = position.stack_pointer + word * sizeof(Address);
    std::optional<Address> candidate = sample_->word_at(slot);
    if (!candidate) break;
    candidate = return_address_in(*candidate);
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
    if (libunwind_.step() != LibunwindCursor::Step::kMoved) return std::nullopt;
  }
  return WalkPosition{libunwind_.pc(), libunwind_.value_of(kCpuAbi.stack_pointer),
                      libunwind_.value_of(kCpuAbi.frame_pointer)};
}

}  // namespace nfr
