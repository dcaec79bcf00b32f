#include "runtime/cpu/call_site.hpp"

namespace nfr {

std::optional<CallSite> pd_call_before(ByteSpan code, Address return_address) {
  if (code.size() < 4 || return_address % 4 != 0) return std::nullopt;
  const auto word = ByteReader(code.last(4)).native<uint32_t>();
  const bool is_bl = word >> 26 == 0x25;
  if (is_bl) return CallSite{return_address - 4 + static_cast<Address>(static_cast<int32_t>(word << 6) >> 4)};
  // blr, and its forms that check a signature.
  const bool is_blr = (word & 0xfeff0000) == 0xd63f0000;
  return is_blr ? std::optional(CallSite{}) : std::nullopt;
}

}  // namespace nfr
