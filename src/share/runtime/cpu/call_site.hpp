#pragma once

#include <optional>

#include "runtime/ids.hpp"
#include "utilities/bytes.hpp"

namespace nfr {

inline constexpr size_t kMaxCallSize = 8;

struct CallSite {
  // Absent for a call through a register or memory.
  std::optional<Address> target;
};

// The call instruction that ends exactly at `return_address`, if there is one.
// `code` holds up to kMaxCallSize bytes and ends at that address.
std::optional<CallSite> pd_call_before(ByteSpan code, Address return_address);

}  // namespace nfr
