#include "runtime/cpu/call_site.hpp"

namespace nfr {

// Only a jump that links into ra is a call.
std::optional<CallSite> pd_call_before(ByteSpan code, Address return_address) {
  if (code.size() < 4 || return_address % 2 != 0) return std::nullopt;
  const auto word = ByteReader(code.last(4)).native<uint32_t>();
  const bool is_jal = (word & 0xfff) == 0x0ef;
  if (is_jal) {
    const uint32_t offset =
        (word & 0x80000000) | (word & 0xff000) << 11 | (word & 0x100000) << 2 | (word & 0x7fe00000) >> 9;
    return CallSite{return_address - 4 + static_cast<Address>(static_cast<int32_t>(offset) >> 11)};
  }
  const bool is_jalr = (word & 0x7fff) == 0x00e7;
  if (is_jalr && code.size() >= 8) {
    // A far call is auipc and jalr through the same register.
    const auto upper = ByteReader(code.last(8)).native<uint32_t>();
    if ((upper & 0xfff) == ((word >> 15 & 31) << 7 | 0x17))
      return CallSite{return_address - 8 + static_cast<Address>(static_cast<int32_t>(upper & 0xfffff000)) +
                      static_cast<Address>(static_cast<int32_t>(word) >> 20)};
  }
  // With x0 for its register it would be c.ebreak.
  const bool is_short_jalr = (word >> 16 & 0xf07f) == 0x9002 && word >> 16 != 0x9002;
  return is_jalr || is_short_jalr ? std::optional(CallSite{}) : std::nullopt;
}

}  // namespace nfr
