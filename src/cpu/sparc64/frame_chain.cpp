#include "runtime/cpu/frame_chain.hpp"

#include "runtime/cpu/frame_rule.hpp"

namespace nfr {

// The saved window ends with %i6 and %i7, which were the caller's %sp and %o7.
Rule pd_rule_by_convention() {
  return {.kind = Rule::Kind::kDetailed,
          .frame_size = 112,
          .return_address_offset = 120,
          .details = {.base = 14, .is_chained = true, .return_address_from_base = true}};
}

}  // namespace nfr
