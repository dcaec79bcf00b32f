#include "interpreters/ruby/ruby.hpp"

#include <algorithm>

#include "interpreters/ruby/layout.hpp"

namespace nfr::interpreters::ruby {
namespace {

constexpr Address kPage = 4096;
constexpr Address kScannedStack = 32 << 10;
constexpr int kMaxCandidates = 256;
constexpr int kMaxBlockDepth = 32;

class Walk {
 public:
  Walk(const Interpreter& ruby, const ThreadPlace& thread, Memory& memory, ChainBuilder& chain)
      : ruby_(ruby), at_(kLayouts[ruby.layout[0]]), thread_(thread), memory_(memory), chain_(chain) {}

  ChainEnd run() {
    const Address context = find_context();
    if (context == 0) return ChainEnd::kNone;
    thread_.hint = memory_.word(context + kThread);
    const Address stack = memory_.word(context + kStack);
    const Address end = stack + memory_.word(context + kStackWords) * sizeof(Address);
    chain_.summary.gap = {stack, end};
    const Address top = memory_.word(context + kTopFrame);
    for (Address frame = top; frame < end; frame += at_.frame_size) {
      if (chain_.is_full()) return ChainEnd::kCut;
      const Address environment = memory_.word(frame + kEnvironment);
      const Address flags = memory_.word(environment);
      const Address pc = memory_.word(frame + kPc);
      if ((flags & kCFrameFlag) != 0 || (flags & kFrameKindMask) == kDummyFrame || pc == 0) continue;
      if (frame == top) chain_.summary.is_in_bytecode = 1;
      if (!add_function(memory_.word(frame + kSequence), pc, environment)) return ChainEnd::kTorn;
      if ((flags & kFinishFlag) != 0) chain_.add_entry_mark(0);
    }
    return chain_.summary.count > 0 ? ChainEnd::kWhole : ChainEnd::kNone;
  }

 private:
  static bool may_be_object(Address word) { return word >= 16 * kPage && word % sizeof(Address) == 0; }

  bool is_in_stack(Address address) const {
    return address >= thread_.stack_pointer && address < thread_.stack_end;
  }

  // Its tag lies on the C stack, so it cannot be another thread's.
  bool is_own_context(Address context) {
    if (!is_in_stack(memory_.word(context + kTag))) return false;
    const Address stack = memory_.word(context + kStack);
    const Address end = stack + memory_.word(context + kStackWords) * sizeof(Address);
    const Address top = memory_.word(context + kTopFrame);
    if (stack == 0 || top <= stack || top > end || (end - top) % at_.frame_size != 0) return false;
    const Address thread = memory_.word(context + kThread);
    return may_be_object(thread) && (thread == thread_.hint || memory_.may_probe(thread + at_.context)) &&
           memory_.word(thread + at_.context) == context;
  }

  bool may_be_context(Address word) {
    return may_be_object(word) && !is_in_stack(word) && !is_in_ruby(word) && candidates_left_-- > 0 &&
           memory_.may_probe(word) && (word % kPage + kThread < kPage || memory_.may_probe(word + kThread));
  }

  bool is_in_ruby(Address word) const { return word >= ruby_.code_start && word < ruby_.code_end; }

  // Newer versions export no way to it. But the VM passes it to nearly every function, so it is in a
  // register, or on the stack beyond the first return into Ruby.
  Address find_context() {
    if (thread_.hint != 0 && memory_.may_probe(thread_.hint + at_.context)) {
      const Address context = memory_.word(thread_.hint + at_.context);
      if (may_be_context(context) && is_own_context(context)) return context;
    }
    bool has_reached_ruby = is_in_ruby(thread_.pc);
    const Address end = std::min(thread_.stack_end, thread_.stack_pointer + kScannedStack);
    for (Address place = thread_.stack_pointer; place + sizeof(Address) <= end && candidates_left_ > 0;
         place += sizeof(Address)) {
      if (place % kPage == 0 && !memory_.may_probe(place)) break;
      const Address word = memory_.word(place);
      has_reached_ruby = has_reached_ruby || is_in_ruby(word);
      if (has_reached_ruby && may_be_context(word) && is_own_context(word)) return word;
    }
    candidates_left_ = has_reached_ruby ? kMaxCandidates : 0;
    for (const Address word : thread_.registers) {
      if (may_be_context(word) && is_own_context(word)) return word;
    }
    return 0;
  }

  uint64_t flags_of(Address object) { return may_be_object(object) ? memory_.read<uint64_t>(object) : 0; }

  bool set_text(CodeSource& code, CodePart part, Address string) {
    const uint64_t flags = flags_of(string);
    if ((flags & kTypeMask) != kStringType) return false;
    const bool is_embedded = (flags & kStringNotEmbedded) == 0;
    if (is_embedded && is_first_version()) {
      code.set(part, string + 16, flags >> 14 & 0x1f);
    } else {
      code.set(part, is_embedded ? string + 24 : memory_.word(string + 24), memory_.word(string + 16));
    }
    return true;
  }

  bool is_first_version() const { return &at_ == &kLayouts[0]; }

  // In 3.1 they are in a hash table that keeps their order, and in 3.2 in an array.
  Address first_variable_of(Address type) {
    if (!is_first_version()) {
      const Address values = memory_.word(type + 32);
      return values != 0 ? memory_.word(values) : 0;
    }
    const Address table = memory_.word(memory_.word(type + 24) + 8);
    const bool has_any = table != 0 && memory_.word(table + 16) != 0 && memory_.word(table + 32) == 0;
    return has_any ? memory_.word(memory_.word(table + 48) + 16) : 0;
  }

  // A block has the method entry of the method that it is written in.
  Address owner_at(Address environment) {
    for (int depth = 0; depth < kMaxBlockDepth; depth++) {
      Address entry = memory_.word(environment - kMethodEntryBelow);
      if ((flags_of(entry) & kInternalMask) == kSpecialVariables)
        entry = memory_.word(entry + kEntryOfSpecialVariables);
      const bool is_local = (memory_.word(environment) & kLocalFlag) != 0;
      if (is_local)
        return (flags_of(entry) & kInternalMask) == kMethodEntry ? memory_.word(entry + kMethodOwner) : 0;
      environment = memory_.word(environment - kOuterEnvironmentBelow) & ~Address{3};
    }
    return 0;
  }

  // A class without a name leaves the owner empty.
  void set_owner(CodeSource& code, Address owner) {
    const auto field_of = [&](uint16_t offset) {
      return offset != 0 ? memory_.word(owner + offset) : first_variable_of(owner);
    };
    const auto is_plain = [&](uint64_t flags) {
      return (flags & kTypeMask) == kModuleType || (flags & (kTypeMask | at_.singleton_flag)) == kClassType;
    };
    const bool is_singleton =
        (flags_of(owner) & (kTypeMask | at_.singleton_flag)) == (kClassType | at_.singleton_flag);
    if (is_singleton) owner = field_of(at_.attached_object);
    const Address path = is_plain(flags_of(owner)) ? field_of(at_.class_path) : 0;
    if ((flags_of(path) & kFrozenFlag) == 0 || !set_text(code, kOwner, path)) return;
    const char initial = code.head.sizes[kOwner] > 0 ? memory_.read<char>(code.parts[kOwner]) : '#';
    if (initial < 'A' || initial > 'Z') code.set(kOwner, 0, 0);
    code.head.separator = is_singleton ? '.' : '#';
  }

  void set_lines(CodeSource& code, Address body, uint32_t instructions) {
    const Address info = body + at_.line_info;
    code.set(kLines, memory_.word(info),
             uint64_t{memory_.read<uint32_t>(info + kLineCountAfter)} * kLineEntrySize);
    const uint32_t direct = std::min(instructions, kDirectPositions);
    const uint64_t blocks = (instructions - direct + kPositionsInBlock - 1) / kPositionsInBlock;
    if (const Address index = memory_.word(info + kLineIndexAfter))
      code.set(
          kLineIndex, index,
          (direct + kPositionsInWord - 1) / kPositionsInWord * sizeof(uint64_t) + blocks * kIndexBlockSize);
  }

  bool add_function(Address sequence, Address pc, Address environment) {
    if (!may_be_object(sequence)) return false;
    const Address body = memory_.word(sequence + kBody);
    const Address first = memory_.word(body + kInstructions);
    const auto count = memory_.read<uint32_t>(body + kInstructionCount);
    const Address position = (pc - first) / sizeof(Address);
    if (pc < first || position > count) return false;
    // Each instruction is the address of its code in the loop.
    if (chain_.summary.loop_address == 0) chain_.summary.loop_address = memory_.word(first);

    // Either the path, or an array of it and the real path.
    Address path = memory_.word(body + kPath);
    if (const uint64_t flags = flags_of(path); (flags & kTypeMask) == kArrayType)
      path = memory_.word((flags & kArrayEmbedded) != 0 ? path + 16 : memory_.word(path + 32));
    CodeSource code{};
    if (!set_text(code, kName, memory_.word(body + kLabel)) || !set_text(code, kFile, path)) return false;
    set_owner(code, owner_at(environment));
    set_lines(code, body, count);
    // In 3.1 it is one of Ruby's integers.
    code.head.first_line = memory_.read<int32_t>(body + kFirstLine) >> (is_first_version() ? 1 : 0);
    // The pc is already that of the next instruction.
    chain_.add_frame(chain_.tell(code), position > 0 ? position - 1 : 0);
    return true;
  }

  const Interpreter& ruby_;
  const Layout& at_;
  const ThreadPlace& thread_;
  Memory& memory_;
  ChainBuilder& chain_;
  int candidates_left_ = kMaxCandidates;
};

}  // namespace

Interpreter identify(const Exports& exports, Memory& memory) {
  const Address version = exports["ruby_api_version"];
  if (version == 0 || exports["ruby_run_node"] == 0) return {};
  Interpreter ruby{Language::kRuby, Refusal::kVersion, static_cast<uint8_t>(memory.read<int32_t>(version)),
                   static_cast<uint8_t>(memory.read<int32_t>(version + sizeof(int32_t)))};
  for (size_t index = 0; index < std::size(kLayouts); index++) {
    if (kLayouts[index].major != ruby.major || kLayouts[index].minor != ruby.minor) continue;
    ruby.layout[0] = static_cast<uint16_t>(index);
    ruby.refusal = Refusal::kNone;
  }
  return ruby;
}

ChainEnd walk(const Interpreter& interpreter, const ThreadPlace& thread, Memory& memory,
              ChainBuilder& chain) {
  return Walk(interpreter, thread, memory, chain).run();
}

}  // namespace nfr::interpreters::ruby
