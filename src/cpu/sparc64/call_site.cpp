#include "runtime/cpu/call_site.hpp"

namespace nfr {

std::optional<CallSite> pd_call_before(ByteSpan code, Address return_address) {
  if (code.size() < 8 || return_address % 4 != 0) return std::nullopt;
  const auto word = ByteReader(code.last(8)).native<uint32_t>();
  if (word >> 30 == 1)
    return CallSite{return_address - 8 + static_cast<Address>(static_cast<int32_t>(word << 2))};
  const bool is_jmpl_to_o7 = (word & 0xfff80000) == 0x9fc00000;
  return is_jmpl_to_o7 ? std::optional(CallSite{}) : std::nullopt;
}

}  // namespace nfr
