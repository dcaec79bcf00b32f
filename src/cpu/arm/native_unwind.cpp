// The exception tables of the Arm EHABI, .ARM.exidx. They describe only a function's body, so for an
// interrupted frame the Thumb code ahead is followed to the body, or to the return.

#include "runtime/cpu/native_unwind.hpp"

#include <bit>
#include <optional>
#include <vector>

#include "runtime/cpu/frame_rule.hpp"
#include "utilities/varint.hpp"

namespace nfr {
namespace {

constexpr uint32_t kIndexSegment = 0x70000001;
constexpr uint8_t kR7 = 7;
constexpr uint8_t kSp = 13;
constexpr uint8_t kLr = 14;
constexpr uint8_t kPc = 15;

// A register of the interrupted frame, plus an offset.
struct Value {
  uint8_t base;
  int32_t offset = 0;
};

// What undoing a frame has come to so far.
struct Unwinding {
  Value sp{kSp};
  Value r7{kR7};
  // Where they are saved, unless they are still in their registers.
  std::optional<Value> return_address;
  std::optional<Value> saved_r7;
  // Those that are yet to be pushed, so that popping them changes nothing.
  uint32_t unpushed = 0;

  void pop(uint32_t registers) {
    for (uint8_t number = 0; number < 16; number++) {
      if ((registers >> number & 1) == 0) continue;
      if (number == kR7 && (unpushed >> kR7 & 1) == 0) saved_r7 = sp;
      if (number >= kLr && (unpushed >> kLr & 1) == 0) return_address = sp;
      sp.offset += 4;
    }
  }

  Rule rule() const {
    if ((return_address && return_address->base != sp.base) || (saved_r7 && saved_r7->base != sp.base))
      return {};
    const Rule::Kind usual = sp.base == kSp ? Rule::Kind::kFromStackPointer : Rule::Kind::kFromFramePointer;
    return {return_address && (sp.base == kSp || sp.base == kR7) ? usual : Rule::Kind::kDetailed,
            false,
            sp.offset,
            return_address ? return_address->offset - sp.offset : 0,
            saved_r7 ? saved_r7->offset - sp.offset : 0,
            {sp.base, return_address ? Rule::Details::kInMemory : kLr}};
  }
};

Address relative(Address place, uint32_t word) {
  return place + static_cast<Address>(static_cast<int32_t>(word << 1) >> 1);
}

// The unwinding instructions for `address`, in the order in which they run.
std::optional<std::vector<uint8_t>> instructions_for(const CodeImage& image, Address address) {
  const CodeImage::Segment index = image.segment(kIndexSegment);
  const auto word_at = [&](size_t offset) {
    return ByteReader(slice_from(index.bytes, offset)).native<uint32_t>();
  };
  size_t low = 0;
  for (size_t high = index.bytes.size() / 8; low < high;) {
    const size_t middle = low + (high - low) / 2;
    if (relative(index.address + 8 * middle, word_at(8 * middle)) <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  constexpr uint32_t kCannotUnwind = 1;
  const size_t place = 8 * low - 4;
  if (low == 0 || word_at(place) == kCannotUnwind) return std::nullopt;
  const bool is_inline = word_at(place) >> 31 != 0;
  ByteReader in(is_inline ? slice(index.bytes, place, 4)
                          : image.bytes_at(relative(index.address + place, word_at(place))));
  auto word = in.native<uint32_t>();
  // After a language's own personality routine, the first byte counts the further words.
  const bool has_personality = word >> 31 == 0;
  if (has_personality) word = in.native<uint32_t>();
  int bytes = has_personality || word >> 24 == 0x80 ? 3 : 2;
  std::vector<uint8_t> instructions;
  for (uint32_t more = word >> 24 == 0x80 && !has_personality ? 0 : word >> 8 * bytes & 0xff;;
       more--, bytes = 4) {
    while (bytes-- > 0) instructions.push_back(static_cast<uint8_t>(word >> 8 * bytes));
    if (more == 0) break;
    word = in.native<uint32_t>();
  }
  return in.ok() ? std::optional(instructions) : std::nullopt;
}

Rule undo_body(ByteSpan instructions, Unwinding state) {
  for (ByteReader in(instructions); !in.at_end();) {
    const uint8_t code = in.byte();
    if (code < 0x80) {
      state.sp.offset += (code < 0x40 ? 4 : -4) * ((code & 0x3f) + 1);
    } else if (code < 0x90) {
      const uint32_t registers = ((code & 0xfU) << 8 | in.byte()) << 4;
      if (registers == 0 || (registers >> kSp & 1) != 0) return {};
      state.pop(registers);
    } else if (code < 0xa0) {
      state.sp = (code & 0xf) == kR7 ? state.r7 : Value{static_cast<uint8_t>(code & 0xf)};
    } else if (code < 0xb0) {
      state.pop(((2U << (code & 7)) - 1) << 4 | (code & 8U) << (kLr - 3));
    } else if (code == 0xb0) {
      break;
    } else if (code == 0xb1) {
      state.pop(in.byte() & 0xf);
    } else if (code == 0xb2) {
      state.sp.offset += 0x204 + 4 * static_cast<int32_t>(read_uleb128(in) & 0xfffff);
    } else if (code == 0xc8 || code == 0xc9 || code >> 3 == 0x1a) {
      // Floating-point registers.
      state.sp.offset += 8 * ((code < 0xd0 ? in.byte() & 0xf : code & 7) + 1);
    } else {
      return {};
    }
  }
  return state.rule();
}

// Of add and sub: the wide forms, with twelve plain bits or with a rotated byte.
int32_t wide_constant(uint32_t first, uint32_t second) {
  const uint32_t bits = (first >> 10 & 1) << 11 | (second >> 12 & 7) << 8 | (second & 0xff);
  const bool is_plain = (first & 0x200) != 0 || bits < 0x100;
  return static_cast<int32_t>(
      (is_plain ? bits : std::rotr(0x80 | (bits & 0x7f), static_cast<int>(bits >> 7))) & 0xffffff);
}

// Follows straight-line code as far as it only builds or removes the frame. True if it leaves the function.
bool run_ahead(ByteSpan code, Unwinding& state) {
  constexpr int kMaxInstructions = 40;
  ByteReader in(code);
  const auto push = [&](uint32_t registers) {
    state.unpushed |= registers;
    state.sp.offset -= 4 * std::popcount(registers);
  };
  for (int count = 0; count < kMaxInstructions && in.remaining() >= 2; count++) {
    const uint32_t first = in.native<uint16_t>();
    const uint32_t second = first >= 0xe800 ? in.native<uint16_t>() : 0;
    uint32_t popped = 0;
    if (first >> 9 == 0x5a) push((first & 0xff) | (first & 0x100) << (kLr - 8));
    if (first == 0xe92d) push(second);
    if (first == 0xf84d && (second & 0xfff) == 0xd04) push(1U << (second >> 12));
    if (first >> 9 == 0x5e) popped = (first & 0xff) | (first & 0x100) << (kPc - 8);
    if (first == 0xe8bd) popped = second;
    if (first == 0xf85d && (second & 0xfff) == 0xb04) popped = 1U << (second >> 12);
    state.pop(popped);
    constexpr uint32_t kBxLr = 0x4770;
    if (popped >> kLr != 0 || first == kBxLr) return true;

    if (first >> 8 == 0xb0)
      state.sp.offset += ((first & 0x80) != 0 ? -4 : 4) * static_cast<int32_t>(first & 0x7f);
    // vpush and vpop.
    if (first == 0xed2d || first == 0xecbd)
      state.sp.offset += (first == 0xed2d ? -4 : 4) * static_cast<int32_t>(second & 0xff);
    // r7 from sp, r7 grown, and sp from r7.
    if (first >> 8 == 0xaf || first == 0x466f)
      state.r7 = {state.sp.base,
                  state.sp.offset + (first == 0x466f ? 0 : 4 * static_cast<int32_t>(first & 0xff))};
    if (first >> 8 == 0x37) state.r7.offset += static_cast<int32_t>(first & 0xff);
    if (first == 0x46bd) state.sp = state.r7;
    const uint32_t operation = first & 0xfbe0;
    const bool adds = operation == 0xf100 || operation == 0xf200;
    if (second < 0x8000 && (adds || operation == 0xf1a0 || operation == 0xf2a0) &&
        (first & 0xf) == (second >> 8 & 0xf)) {
      const int32_t change = adds ? wide_constant(first, second) : -wide_constant(first, second);
      if ((first & 0xf) == kSp) state.sp.offset += change;
      if ((first & 0xf) == kR7) state.r7.offset += change;
    }

    const bool branches = first >> 12 == 0xd || first >> 11 == 0x1c || first >> 8 == 0x47 ||
                          (first & 0xf500) == 0xb100 || (first >> 11 == 0x1e && second >= 0x8000) ||
                          first >> 4 == 0xe8d;
    const bool is_conditional = first >> 8 == 0xbf && (first & 0xf) != 0;
    if (branches || is_conditional) break;
  }
  return false;
}

}  // namespace

Rule pd_native_unwind_rule(const CodeImage& image, Address address) {
  Unwinding state;
  const bool was_interrupted = address % 2 == 0;
  if (was_interrupted && run_ahead(image.bytes_at(address), state)) return state.rule();
  const std::optional<std::vector<uint8_t>> instructions = instructions_for(image, address);
  return instructions ? undo_body(*instructions, state) : Rule{};
}

}  // namespace nfr
