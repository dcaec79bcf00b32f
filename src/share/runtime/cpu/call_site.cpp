#include "runtime/cpu/call_site.hpp"

namespace nfr {

std::optional<CallSite> pd_call_before(ByteSpan, Address) { return std::nullopt; }

}  // namespace nfr
