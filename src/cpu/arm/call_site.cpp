#include "runtime/cpu/call_site.hpp"

namespace nfr {

std::optional<CallSite> pd_call_before(ByteSpan code, Address return_address) {
  if (code.size() < 4) return std::nullopt;
  const auto word = ByteReader(code.last(4)).native<uint32_t>();
  const uint32_t first = word & 0xffff;
  const uint32_t second = word >> 16;
  const bool is_thumb_bl_or_blx = first >> 11 == 0x1e && second >> 14 == 3;
  if (is_thumb_bl_or_blx) {
    const uint32_t sign = first >> 10 & 1;
    const uint32_t high = sign << 2 | (~(second >> 13 ^ sign) & 1) << 1 | (~(second >> 11 ^ sign) & 1);
    const auto offset = static_cast<int32_t>(high << 29 | (first & 0x3ff) << 19 | (second & 0x7ff) << 8) >> 7;
    const bool stays_thumb = (second >> 12 & 1) != 0;
    return CallSite{(stays_thumb ? return_address : return_address & ~Address{3}) +
                    static_cast<Address>(offset)};
  }
  const bool is_thumb_blx_register = (second & 0xff87) == 0x4780;
  const bool is_arm_call =
      return_address % 4 == 0 && (word >> 24 == 0xeb || word >> 25 == 0x7d || word >> 4 == 0xe12fff3);
  return is_thumb_blx_register || is_arm_call ? std::optional(CallSite{}) : std::nullopt;
}

}  // namespace nfr
