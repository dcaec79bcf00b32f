#include "unwind/walker.hpp"

#include "runtime/cpu/frame_chain.hpp"
#include "runtime/cpu/native_unwind.hpp"
#include "runtime/cpu/saved_context.hpp"
#include "runtime/cpu/signal_return.hpp"
#include "unwind/go_rule.hpp"
#include "unwind/pe_rule.hpp"

namespace nfr {
namespace {

constexpr size_t kMaxCachedRules = 60000;
// How many return addresses that a scan has found are tried for one stack.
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

// On the CPUs that ask, instructions lie at even addresses, and a caller is looked up one byte before its
// next.
bool is_of_caller(Address address) { return address % 2 != 0; }

// A sample may fall anywhere in that code.
std::optional<Rule> signal_return_rule(const Module& module, Address address) {
  for (const auto& [code, context_offset] : pd_signal_returns()) {
    const Address first = is_of_caller(address) ? address + 1 : address - (code.size() - 2);
    for (Address start = first; start - first <= address + 1 - first; start += 2) {
      if (std::ranges::equal(slice(module.file().bytes_at(start), 0, code.size()), code))
        return Rule{Rule::Kind::kSignalReturn, true, context_offset};
    }
  }
  return std::nullopt;
}

[[gnu::noinline]] Rule find_rule(const Module& module, Address address) {
  if (const std::optional<Rule> rule = signal_return_rule(module, address)) return *rule;
  // Asked first, so that a table which comes meanwhile is not missed.
  const bool awaits_debug_frames = !module.frame_table().find(address) && module.debug_frames() == nullptr;
  if (const std::optional<FrameEntry> entry = module.frame_entry(address)) {
    const Rule rule = compile_rule(*entry, address);
    // Where the stack pointer leads to the caller, the frame pointer is not needed. A callee may have left
    // that in the red zone, which the kernel does not copy.
    if (const Rule chain = pd_rule_by_convention(); rule.kind == Rule::Kind::kFromFramePointer &&
                                                    chain.details.is_chained &&
                                                    !kCpuAbi.has_register_windows && is_of_caller(address))
      return chain;
    // An empty entry describes a leaf, but assembly that has a frame may come with one too.
    const bool is_empty = as_text(entry->instructions).find_first_not_of('\0') == std::string_view::npos;
    if (rule.kind != Rule::Kind::kDetailed || !is_empty) return rule;
    const Rule own = rule_from_port(module, address);
    return own.kind != Rule::Kind::kNone ? own : rule;
  }
  Rule rule = compile_go_rule(module.go_table(), address);
  if (rule.kind == Rule::Kind::kNone) rule = rule_from_port(module, address);
  rule.may_begin_threads = rule.kind == Rule::Kind::kNone && begins_threads(module, address);
  rule.awaits_debug_frames = rule.kind == Rule::Kind::kNone && awaits_debug_frames;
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
  reader_ = {};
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
  reader_.begin_sample();
  walk_.frames.clear();
  walk_.guessed = false;
  signalled_.reset();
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
  // The last frame that was interrupted, and so is not in a call.
  size_t interrupted = 0;
  while (walk_.frames.size() < most_frames_) {
    if (mapped == nullptr || !mapped->contains(position.pc)) mapped = modules_->find(position.pc);
    const bool is_caller = !walk_.frames.empty();
    walk_.frames.push_back({position.pc, mapped, position.stack_pointer});
    const Rule rule = mapped != nullptr ? rule_at(*mapped, position.pc) : Rule{};

    if (rule.kind != Rule::Kind::kNone && rule.kind < Rule::Kind::kRoot) [[likely]] {
      const std::optional<WalkPosition> caller = rule.kind >= Rule::Kind::kDetailed
                                                     ? step_slowly(position, anchor)
                                                     : step_by_rule(rule, position, *sample_);
      if (rule.is_signal_frame) {
        // The system's return from a handler was never called: its address is its first instruction.
        if (is_caller) walk_.frames.back().pc++;
        interrupted = walk_.frames.size();
      }
      if (!caller) return recover_from_rule(position);
      // Some runtimes end a stack with a null return address, but after a guess it is just a zero.
      if (caller->pc == 0) return !walk_.guessed;
      position = *caller;
      if (!rule.is_signal_frame) position.pc--;
      continue;
    }

    if (rule.kind == Rule::Kind::kRoot) return true;
    if (rule.awaits_debug_frames && mapped->module->debug_frames() != nullptr) {
      rules_.erase({mapped->module->id(), position.pc - mapped->bias});
      walk_.frames.pop_back();
      continue;
    }
    bool reached_root = false;
    const std::optional<WalkPosition> caller =
        rule.kind == Rule::Kind::kSignalReturn
            ? step_across_signal(rule, position)
            : step_without_rule(position, walk_.frames.size() - 1 != interrupted, reached_root);
    if (rule.is_signal_frame) interrupted = walk_.frames.size();
    if (!caller) return reached_root;
    position = *caller;
    anchor = {position, walk_.frames.size()};
    libunwind_index_.reset();
  }
  return false;
}

bool Walker::recover_from_rule(const WalkPosition& position) {
  const MappedModule& mapped = *walk_.frames.back().module;
  const bool is_caller = walk_.frames.size() > 1;
  // Not every first function says that it has no caller.
  if (is_caller && is_at_entry_point(position.pc, mapped)) return true;
  const Rule rule = rule_at(mapped, position.pc);
  if (lacks_register(rule, position, *sample_)) return recover_frame(position);
  const bool lacks_red_zone =
      !is_caller && rule.kind == Rule::Kind::kDetailed && rule.details.is_chained &&
      rule.details.base == kCpuAbi.stack_pointer && rule.frame_size < 0 &&
      !sample_->word_at(position.stack_pointer + static_cast<Address>(rule.frame_size));
  return lacks_red_zone && recover_red_zone(rule, position);
}

std::optional<WalkPosition> Walker::step_without_rule(const WalkPosition& position, bool is_in_call,
                                                      bool& reached_root) {
  const auto finish = [&](bool is_whole) {
    reached_root = is_whole;
    return std::nullopt;
  };
  const MappedModule* mapped = walk_.frames.back().module;
  const bool is_caller = walk_.frames.size() > 1;
  const Rule rule = mapped != nullptr ? rule_at(*mapped, position.pc) : Rule{};
  if (rule.kind == Rule::Kind::kOtherStack) {
    const std::optional<WalkPosition> caller = step_across_switch(rule, position);
    return caller ? caller : finish(follow_chain_across_switch(rule, position));
  }
  if (is_caller && rule.may_begin_threads) return finish(true);
  if (is_entry_code(position.pc, is_caller, *modules_)) {
    if (is_caller && mapped->module->frame_table().find(position.pc + 1 - mapped->bias))
      walk_.frames.back().pc++;
    return finish(true);
  }

  walk_.guessed = true;
  const bool is_readable = !is_generated(position.pc) && mapped->module->pe() == nullptr;
  const ReadRule read = is_readable ? reader_.rule_at(*mapped, position.pc, is_in_call) : ReadRule{};
  if (const auto caller = step_by_code(read, position)) return caller;
  if (lacks_register(rule, position, *sample_)) return finish(recover_frame(position));
  if (try_link_register(position)) return finish(true);
  if (const Rule chain = pd_rule_by_convention(); chain.kind != Rule::Kind::kNone) {
    std::optional<WalkPosition> caller = step_by_details(chain, position, *sample_, nullptr);
    if (!caller || caller->pc-- == 0) return finish(caller.has_value());
    return caller;
  }
  if (const auto caller = step_by_frame_pointer(position)) return caller;
  const bool is_code_followed = is_readable && kFollowsCode;
  if (const auto caller = is_code_followed ? step_by_traced_call(position) : std::nullopt) return caller;
  // The code has said where the return address is, so any other word is not it.
  if (read.rule.kind != Rule::Kind::kNone && !read.is_doubtful) return finish(false);
  return finish(scan_for_caller(position, is_code_followed));
}

const Frame* Walker::registers_at(const WalkPosition& position) const {
  if (walk_.frames.size() == 1) return sample_->only_pc_and_sp ? nullptr : &sample_->top;
  const bool is_signalled = signalled_ && signalled_->pc == position.pc &&
                            signalled_->registers[kCpuAbi.stack_pointer] == position.stack_pointer;
  return is_signalled ? &*signalled_ : nullptr;
}

bool Walker::try_link_register(const WalkPosition& position) {
  const Frame* registers = registers_at(position);
  if (registers == nullptr) return false;
  const size_t known = walk_.frames.size();
  const std::optional<WalkPosition> caller = caller_by_link_register(position, *registers, *modules_);
  if (caller && walk_from(*caller)) return true;
  walk_.frames.resize(known);
  return false;
}

// All registers are taken over, since a leaf that was interrupted may have its caller in any of them.
std::optional<WalkPosition> Walker::step_across_signal(const Rule& rule, const WalkPosition& position) {
  // That code was never called: its address is its first instruction.
  if (walk_.frames.size() > 1) walk_.frames.back().pc++;
  const Address context = position.stack_pointer + static_cast<Address>(rule.frame_size);
  Frame frame{};
  if (!pd_read_saved_context(slice_from(sample_->stack, context - sample_->stack_address), frame))
    return std::nullopt;
  signalled_ = frame;
  return WalkPosition{frame.pc, frame.registers[kCpuAbi.stack_pointer],
                      frame.registers[kCpuAbi.frame_pointer]};
}

std::optional<WalkPosition> Walker::step_slowly(const WalkPosition& position, Anchor& anchor) {
  const Rule rule = rule_at(*walk_.frames.back().module, position.pc);
  if (rule.kind == Rule::Kind::kDetailed) {
    if (const auto caller = step_by_details(rule, position, *sample_, registers_at(position))) return caller;
  }
  if (const auto caller = step_by_libunwind(anchor)) return caller;
  // libunwind cannot pass a frame that only .debug_frame describes, but may do without the frames before.
  if (anchor.index + 1 >= walk_.frames.size()) return std::nullopt;
  anchor = {position, walk_.frames.size() - 1};
  libunwind_index_.reset();
  return step_by_libunwind(anchor);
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
