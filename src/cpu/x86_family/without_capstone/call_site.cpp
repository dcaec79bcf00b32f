// A call has only two opcodes, so it can be told without a disassembler.

#include "runtime/cpu/call_site.hpp"

#include <cstring>

namespace nfr {
namespace {

constexpr uint8_t kDirectCall = 0xe8;
constexpr size_t kDirectCallSize = 5;
// With 2 in the middle field of the byte after it.
constexpr uint8_t kIndirectCall = 0xff;

bool is_indirect_call(ByteSpan code) {
  if (code[0] != kIndirectCall || (code[1] >> 3 & 7) != 2) return false;
  const int mode = code[1] >> 6;
  if (mode == 3) return code.size() == 2;
  const bool has_index_byte = (code[1] & 7) == 4;
  if (has_index_byte && code.size() < 3) return false;
  const int base = code[has_index_byte ? 2 : 1] & 7;
  const size_t displacement = mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
  return code.size() == (has_index_byte ? 3 : 2) + displacement;
}

}  // namespace

std::optional<CallSite> pd_call_before(ByteSpan code, Address return_address) {
  if (code.size() >= kDirectCallSize && code[code.size() - kDirectCallSize] == kDirectCall) {
    int32_t distance = 0;
    std::memcpy(&distance, code.last(sizeof distance).data(), sizeof distance);
    return CallSite{return_address + static_cast<Address>(distance)};
  }
  for (size_t length = 2; length <= code.size(); length++) {
    if (is_indirect_call(code.last(length))) return CallSite{};
  }
  return std::nullopt;
}

}  // namespace nfr
