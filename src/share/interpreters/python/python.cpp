#include "interpreters/python/python.hpp"

#include <bit>

#include "interpreters/python/layout.hpp"

namespace nfr::interpreters::python {
namespace {

enum Variable : uint8_t { kRuntime, kCodeType };
constexpr size_t kLayoutFields = sizeof(Layout) / sizeof(uint16_t);
using LayoutFields = std::array<uint16_t, kLayoutFields>;
constexpr int kMaxThreadStates = 8192;

// Before 3.11 only the functions that a version has added tell it.
void read_version(const Exports& exports, Memory& memory, Interpreter& python) {
  const Address variable = exports["Py_Version"];
  const uint32_t version = variable != 0                   ? memory.read<uint32_t>(variable) >> 16
                           : exports["PyIter_Send"] != 0   ? 0x30a
                           : exports["PyCMethod_New"] != 0 ? 0x309
                                                           : 0;
  python.major = static_cast<uint8_t>(version >> 8);
  python.minor = static_cast<uint8_t>(version);
}

bool read_table(Memory& memory, Address table, LayoutFields& fields) {
  if (memory.read<uint64_t>(table) != kTableCookie || memory.read<uint64_t>(table + kIsFreeThreaded) != 0)
    return false;
  for (uint16_t& field : fields) {
    const auto offset = memory.read<uint64_t>(table + field);
    if (offset > UINT16_MAX) return false;
    field = static_cast<uint16_t>(offset);
  }
  return true;
}

class Walk {
 public:
  Walk(const Interpreter& python, const ThreadPlace& thread, Memory& memory, ChainBuilder& chain)
      : python_(python), thread_(thread), memory_(memory), chain_(chain) {
    __builtin_memcpy(&at_, python.layout.data(), sizeof at_);
  }

  ChainEnd run() {
    // A state that has been freed has no frame, as a rule.
    if (thread_.hint == 0 || !is_own(thread_.hint) || top_frame_of(thread_.hint) == 0)
      thread_.hint = find_state();
    Address frame = thread_.hint != 0 ? top_frame_of(thread_.hint) : 0;
    if (frame == 0) return ChainEnd::kNone;
    Address c_frame = python_.minor == 11 ? memory_.word(thread_.hint + at_.top_frame) : 0;
    for (uint32_t steps = 0; frame != 0; steps++) {
      if (chain_.is_full() || steps > 2 * kMaxChainFrames) return ChainEnd::kCut;
      const Address caller = memory_.word(frame + at_.caller);
      const uint8_t mark = python_.minor >= 11 ? memory_.read<uint8_t>(frame + at_.entry_mark) : 1;
      if (python_.minor >= 12 && mark >= kFirstEntryOwner) {
        // From 3.15 on, every thread has one more at its base.
        if (caller != 0 || python_.minor < 15) chain_.add_entry_mark(frame);
      } else if (!add_function(frame)) {
        return ChainEnd::kTorn;
      } else if (python_.minor < 11) {
        chain_.add_entry_mark(0);
      } else if (python_.minor == 11 && mark != 0) {
        chain_.add_entry_mark(c_frame);
        c_frame = memory_.word(c_frame + kCFrameCaller);
        if (c_frame == 0) return ChainEnd::kTorn;
      }
      frame = caller;
    }
    return chain_.summary.count > 0 ? ChainEnd::kWhole : ChainEnd::kNone;
  }

 private:
  Address top_frame_of(Address state) {
    const Address top = memory_.word(state + at_.top_frame);
    if (top == 0 || (python_.minor != 11 && python_.minor != 12)) return top;
    return memory_.word(top + (python_.minor == 11 ? kCFrameFrame : 0));
  }

  bool is_own(Address state) {
    const Address handle = memory_.word(state + at_.thread_handle);
    return thread_.handle != 0 ? handle == thread_.handle
                               : handle >= thread_.stack_pointer && handle < thread_.stack_end;
  }

  // The lists have the newest first, so the main thread's state is the very last.
  Address find_state() {
    Address last = 0;
    int left = kMaxThreadStates;
    for (Address interpreter = memory_.word(python_.variables[kRuntime] + at_.first_interpreter);
         interpreter != 0 && left-- > 0; interpreter = memory_.word(interpreter + at_.next_interpreter)) {
      for (Address state = memory_.word(interpreter + at_.first_thread); state != 0 && left-- > 0;
           state = memory_.word(state + at_.next_thread)) {
        if (is_own(state) && top_frame_of(state) != 0) return state;
        last = state;
      }
    }
    return thread_.handle == 0 && thread_.is_first ? last : 0;
  }

  // A program may have a copy of the type, which the library then uses too.
  bool is_code(Address object) {
    constexpr uint32_t kCode = 'c' | 'o' << 8 | 'd' << 16 | 'e' << 24;
    const Address type = memory_.word(object + kObjectType);
    if (type == python_.variables[kCodeType]) return true;
    if (type == 0 || !memory_.may_probe(type + kTypeName)) return false;
    const Address name = memory_.word(type + kTypeName);
    return memory_.may_probe(name) && memory_.read<uint32_t>(name) == kCode &&
           memory_.read<char>(name + 4) == '\0';
  }

  bool set_text(CodeSource& code, CodePart part, Address string) {
    constexpr uint32_t kCompact = 1 << 5, kAscii = 1 << 6;
    const auto state = memory_.read<uint32_t>(string + kStringState);
    const auto width = static_cast<uint8_t>(state >> 2 & 7);
    if (!std::has_single_bit(width)) return false;
    // A wider string has more in front of its characters, and one of a subclass keeps them elsewhere.
    const Address wide_text = string + at_.ascii_text + (python_.minor < 12 ? 24 : 16);
    const Address text = (state & kCompact) == 0 ? memory_.word(wide_text)
                         : (state & kAscii) != 0 ? string + at_.ascii_text
                                                 : wide_text;
    code.set(part, text, memory_.read<uint32_t>(string + kObjectSize) * uint64_t{width}, width);
    return true;
  }

  bool add_function(Address frame) {
    // From 3.14 on its low bits say how it is counted.
    const Address object = memory_.word(frame + at_.code) & ~Address{3};
    if (object != last_object_) {
      CodeSource code{};
      if (object == 0 || !is_code(object) || !set_text(code, kName, memory_.word(object + at_.name)) ||
          !set_text(code, kFile, memory_.word(object + at_.file)))
        return false;
      // The interpreter's own, as after a call of __init__.
      if (python_.minor >= 13 && code.parts[kFile] == code.parts[kName]) return true;
      const Address lines = memory_.word(object + at_.lines);
      code.set(kLines, lines + kBytesText, memory_.read<uint64_t>(lines + kObjectSize));
      code.head.first_line = memory_.read<int32_t>(object + at_.first_line);
      last_object_ = object;
      last_key_ = chain_.tell(code);
    }
    // As an offset in bytes, which is negative before the first instruction.
    const int64_t position =
        python_.minor >= 11
            ? static_cast<int64_t>(memory_.word(frame + at_.position) - object - at_.bytecode)
            : int64_t{memory_.read<int32_t>(frame + at_.position)} * (python_.minor == 10 ? 2 : 1);
    chain_.add_frame(last_key_, static_cast<uint64_t>(position));
    return true;
  }

  const Interpreter& python_;
  const ThreadPlace& thread_;
  Memory& memory_;
  ChainBuilder& chain_;
  Layout at_{};
  Address last_object_ = ~Address{0};
  uint64_t last_key_ = 0;
};

}  // namespace

Interpreter identify(const Exports& exports, Memory& memory) {
  if (exports["PyCode_Type"] == 0 || exports["PyEval_EvalCode"] == 0) return {};
  Interpreter python{.language = Language::kPython,
                     .refusal = Refusal::kVersion,
                     .variables = {exports["_PyRuntime"], exports["PyCode_Type"]}};
  read_version(exports, memory, python);
  if (python.major != 3 || python.minor < kFirstMinor || python.minor >= kFirstMinor + std::size(kLayouts))
    return python;
  python.refusal = Refusal::kBuild;
  auto fields = std::bit_cast<LayoutFields>(kLayouts[python.minor - kFirstMinor]);
  // A build that traces references has larger objects.
  if (python.variables[kRuntime] == 0 || exports["_Py_ForgetReference"] != 0) return python;
  if (python.minor >= kFirstMinorWithTable && !read_table(memory, python.variables[kRuntime], fields))
    return python;
  __builtin_memcpy(python.layout.data(), fields.data(), sizeof fields);
  python.refusal = Refusal::kNone;
  return python;
}

ChainEnd walk(const Interpreter& interpreter, const ThreadPlace& thread, Memory& memory,
              ChainBuilder& chain) {
  return Walk(interpreter, thread, memory, chain).run();
}

}  // namespace nfr::interpreters::python
