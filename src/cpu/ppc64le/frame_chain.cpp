#include "runtime/cpu/frame_chain.hpp"

#include "runtime/cpu/frame_rule.hpp"

namespace nfr {

// A frame begins with the address of its caller's, in which the return address is saved.
Rule pd_rule_by_convention() {
  return {
      .kind = Rule::Kind::kDetailed, .return_address_offset = 16, .details = {.base = 1, .is_chained = true}};
}

}  // namespace nfr
