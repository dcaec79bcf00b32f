// Compilers for this CPU give C no unwind data by default, so the rule is read from the instructions.

#include "runtime/cpu/native_unwind.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "runtime/cpu/frame_rule.hpp"

namespace nfr {
namespace {

enum Register : uint8_t { kZero = 0, kRa = 1, kSp = 2, kT1 = 6, kFp = 8, kUnknown = 32 };
enum class Op : uint8_t { kOther, kAdd, kAuipc, kLoad, kStore, kBranch, kJal, kJalr, kTrap };

constexpr int kMaxInstructions = 4096;
constexpr Address kFurthestPrologue = 8 << 10;
constexpr int64_t kMaxFrameSize = 1 << 28;

// Only what can build or remove a frame. `add` sums both sources and the constant.
struct Instruction {
  Op op = Op::kOther;
  uint32_t rd = 0, rs1 = 0, rs2 = 0;
  int32_t constant = 0;
};

Instruction decode(ByteReader& in) {
  uint32_t word = in.native<uint16_t>();
  if (word % 4 == 3) word |= uint32_t{in.native<uint16_t>()} << 16;
  if (word == 0 || word == 0x9002 || word == 0x100073 || !in.ok()) return {Op::kTrap};
  const auto bits = [&](int high, int low, int to = 0) {
    return static_cast<int32_t>((word >> low & ((2U << (high - low)) - 1)) << to);
  };
  const auto sign = [&](int to) { return -(word % 4 == 3 ? bits(31, 31, to) : bits(12, 12, to)); };
  const uint32_t rd = bits(11, 7);
  if (word % 4 == 3) {
    const uint32_t rs1 = bits(19, 15), rs2 = bits(24, 20), code = word & 0x707f;
    if (code == 0x0013 || code == 0x001b) return {Op::kAdd, rd, rs1, 0, sign(11) | bits(30, 20)};
    if (code == 0x0033 && bits(31, 25) == 0) return {Op::kAdd, rd, rs1, rs2};
    if (code == 0x3003) return {Op::kLoad, rd, rs1, 0, sign(11) | bits(30, 20)};
    if (code == 0x3023) return {Op::kStore, 0, rs1, rs2, sign(11) | bits(30, 25, 5) | bits(11, 7)};
    switch (word & 0x7f) {
      case 0x17: return {Op::kAuipc, rd};
      case 0x37: return {Op::kAdd, rd, 0, 0, bits(31, 12, 12)};
      case 0x63: return {Op::kBranch, 0, 0, 0, sign(12) | bits(7, 7, 11) | bits(30, 25, 5) | bits(11, 8, 1)};
      case 0x67: return {Op::kJalr, rd, rs1};
      case 0x6f:
        return {Op::kJal, rd, 0, 0, sign(20) | bits(19, 12, 12) | bits(20, 20, 11) | bits(30, 21, 1)};
      default: return {};
    }
  }
  const uint32_t rs2 = bits(6, 2);
  const int32_t small = sign(5) | bits(6, 2);
  switch (word & 0xe003) {
    case 0x0000:
      return {Op::kAdd, 8 + rs2 % 8, kSp, 0,
              bits(10, 7, 6) | bits(12, 11, 4) | bits(5, 5, 3) | bits(6, 6, 2)};
    case 0x0001:
    case 0x2001: return {Op::kAdd, rd, rd, 0, small};
    case 0x4001: return {Op::kAdd, rd, 0, 0, small};
    case 0x6001:
      if (rd != kSp) return {Op::kAdd, rd, 0, 0, small * 4096};
      return {Op::kAdd, rd, rd, 0, sign(9) | bits(4, 3, 7) | bits(5, 5, 6) | bits(2, 2, 5) | bits(6, 6, 4)};
    case 0xa001:
      return {Op::kJal, 0, 0, 0,
              sign(11) | bits(8, 8, 10) | bits(10, 9, 8) | bits(6, 6, 7) | bits(7, 7, 6) | bits(2, 2, 5) |
                  bits(11, 11, 4) | bits(5, 3, 1)};
    case 0xc001:
    case 0xe001:
      return {Op::kBranch, 0, 0, 0,
              sign(8) | bits(6, 5, 6) | bits(2, 2, 5) | bits(11, 10, 3) | bits(4, 3, 1)};
    case 0x6002: return {Op::kLoad, rd, kSp, 0, bits(4, 2, 6) | bits(12, 12, 5) | bits(6, 5, 3)};
    case 0xe002: return {Op::kStore, 0, kSp, rs2, bits(9, 7, 6) | bits(12, 10, 3)};
    case 0x8002:
      if (rs2 == kZero) return {Op::kJalr, sign(0) != 0 ? kRa : kZero, rd};
      return {Op::kAdd, rd, sign(0) != 0 ? rd : 0, rs2};
    default: return {};
  }
}

// What a register held at the start plus an offset, or the word that is stored there.
struct Value {
  uint32_t base = kUnknown;
  int64_t offset = 0;
  bool is_stored = false;
  bool operator==(const Value&) const = default;
};

// One way through the code.
struct Path {
  using Store = std::pair<Value, Value>;

  explicit Path(Address start) : pc(start) {
    for (const uint32_t number : {kZero, kRa, kSp, kFp}) registers[number] = {number};
  }

  Instruction step(const CodeImage& image) {
    const ByteSpan code = image.bytes_at(pc);
    ByteReader in(code);
    const Instruction next = decode(in);
    pc += code.size() - in.remaining();
    const Value one = registers[next.rs1], two = registers[next.rs2];
    const Value slot = one.is_stored ? Value{} : Value{one.base, one.offset + next.constant, true};
    Value result;
    if (next.op == Op::kAdd && !one.is_stored && !two.is_stored && (one.base == kZero || two.base == kZero))
      result = {one.base + two.base, one.offset + two.offset + next.constant};
    if (next.op == Op::kLoad) {
      const auto store = std::ranges::find(stores, slot, &Store::first);
      result = store != stores.end() ? store->second : slot;
    }
    if (next.op == Op::kStore && slot.base != kUnknown && (next.rs2 == kRa || next.rs2 == kFp))
      stores.insert(stores.begin(), {slot, two});
    const bool is_known = result.base != kUnknown && std::abs(result.offset) < kMaxFrameSize;
    if (next.rd != kZero) registers[next.rd] = is_known ? result : Value{};
    return next;
  }

  // Where this path has put the value that a register had at the start.
  const Value* saved(Register number) const {
    const auto store = std::ranges::find(stores, Value{number}, &Store::second);
    return store != stores.end() ? &store->first : nullptr;
  }

  Address pc;
  Value registers[32];
  // Slots and their values, the latest first.
  std::vector<Store> stores;
};

// From the caller's registers.
Rule rule_of(const Value& sp, const Value& ra, const Value& fp) {
  const auto is_found = [&](const Value& value, Register own) {
    return value.is_stored ? value.base == sp.base && value.offset < sp.offset : value == Value{own};
  };
  if ((sp.base != kSp && sp.base != kFp) || sp.is_stored || sp.offset < 0 || !is_found(ra, kRa) ||
      !is_found(fp, kFp))
    return {};
  const auto offset_of = [&](const Value& value) {
    return static_cast<int32_t>(value.is_stored ? value.offset - sp.offset : 0);
  };
  const Rule::Kind kind = sp.base == kSp ? Rule::Kind::kFromStackPointer : Rule::Kind::kFromFramePointer;
  const Rule::Details details{static_cast<uint8_t>(sp.base),
                              ra.is_stored ? Rule::Details::kInMemory : uint8_t{kRa}};
  return {ra.is_stored ? kind : Rule::Kind::kDetailed,
          false,
          static_cast<int32_t>(sp.offset),
          offset_of(ra),
          offset_of(fp),
          details};
}

// For a function that never returns: the nearest code before `address` that lowers sp and then saves ra.
Rule rule_from_prologue(const CodeImage& image, Address address) {
  for (Address back = 2; back <= kFurthestPrologue; back += 2) {
    Path path(address - back);
    const Value& sp = path.registers[kSp];
    for (int count = 0; count < 64 && path.pc < address; count++) {
      const Op op = path.step(image).op;
      if (sp.base != kSp || sp.offset >= 0 || op > Op::kBranch || (op == Op::kBranch && path.saved(kRa)))
        break;
    }
    if (!path.saved(kRa) || sp.base != kSp || sp.offset >= 0) continue;
    const Value top = path.registers[kFp] == Value{kSp} ? Value{kFp} : Value{kSp, -sp.offset};
    const auto from_top = [&](const Value& slot) { return Value{top.base, top.offset + slot.offset, true}; };
    return rule_of(top, from_top(*path.saved(kRa)),
                   path.saved(kFp) ? from_top(*path.saved(kFp)) : Value{kFp});
  }
  return {};
}

}  // namespace

// Any way out of a function has to remove its frame, so the first that is found gives the rule.
Rule pd_native_unwind_rule(const CodeImage& image, Address address) {
  bool has_saved_ra = address % 2 != 0, may_return = false;
  const Address start = address + address % 2;
  std::vector<Path> paths{Path(start)};
  if (has_saved_ra) paths[0].registers[kRa] = {};
  std::set<std::pair<Address, uint32_t>> seen;
  Op previous = Op::kOther;
  for (int count = 0; count < kMaxInstructions && !paths.empty(); count++) {
    Path& path = paths.back();
    const Address pc = path.pc;
    const Value& ra = path.registers[kRa];
    const bool is_new = seen.emplace(pc, ra.base).second;
    const auto [op, rd, rs1, rs2, distance] = path.step(image);
    has_saved_ra |= (op == Op::kJal || op == Op::kJalr) && rd == kRa && !path.saved(kRa);
    const bool jumps_away = op == Op::kJalr && rd != kRa;
    // A return, the linker's stub or a tail call. Any other jump through a register may be a switch.
    if (jumps_away && (rs1 == kRa || rd == kT1 || previous == Op::kAuipc || ra.is_stored)) {
      const Rule rule = rule_of(path.registers[kSp], ra, path.registers[kFp]);
      if (rule.kind != Rule::Kind::kNone) return rule;
    } else if (jumps_away) {
      may_return = true;
    }
    previous = op;
    // After a call that does not return comes the next function, which saves ra again.
    const bool has_overrun = op == Op::kStore && rs2 == kRa && ra.base == kUnknown;
    if (!is_new || has_overrun || jumps_away || op == Op::kTrap) {
      paths.pop_back();
    } else if (op == Op::kBranch || (op == Op::kJal && rd != kRa)) {
      const Address next = std::exchange(path.pc, pc + static_cast<Address>(distance));
      if (op == Op::kBranch) paths.emplace_back(Path(path)).pc = next;
    }
  }
  return has_saved_ra && !may_return ? rule_from_prologue(image, start) : Rule{};
}

}  // namespace nfr
