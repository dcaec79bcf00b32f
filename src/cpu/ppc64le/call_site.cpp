#include "runtime/cpu/call_site.hpp"

namespace nfr {

std::optional<CallSite> pd_call_before(ByteSpan code, Address return_address) {
  if (code.size() < 4 || return_address % 4 != 0) return std::nullopt;
  const auto word = ByteReader(code.last(4)).native<uint32_t>();
  const bool is_bl = (word & 0xfc000003) == 0x48000001;
  if (is_bl)
    return CallSite{return_address - 4 + static_cast<Address>(static_cast<int32_t>((word - 1) << 6) >> 6)};
  constexpr uint32_t kBctrl = 0x4e800421;
  constexpr uint32_t kBlrl = 0x4e800021;
  return word == kBctrl || word == kBlrl ? std::optional(CallSite{}) : std::nullopt;
}

}  // namespace nfr
