#include "runtime/cpu/call_site.hpp"

namespace nfr {

std::optional<CallSite> pd_call_before(ByteSpan code, Address return_address) {
  if (code.size() < 6 || return_address % 2 != 0) return std::nullopt;
  constexpr uint16_t kBraslR14 = 0xc0e5;
  if (ByteReader in(code.last(6)); in.native<uint16_t>() == kBraslR14)
    return CallSite{return_address - 6 + 2 * static_cast<Address>(in.native<int32_t>())};
  const bool is_basr_r14 = ByteReader(code.last(2)).native<uint16_t>() >> 4 == 0x0de;
  return is_basr_r14 ? std::optional(CallSite{}) : std::nullopt;
}

}  // namespace nfr
