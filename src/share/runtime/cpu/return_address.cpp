#include "runtime/cpu/return_address.hpp"

#include "runtime/cpu/frame_rule.hpp"

namespace nfr {

Address pd_return_address(Address word) { return word; }

}  // namespace nfr
