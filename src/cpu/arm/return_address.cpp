#include "runtime/cpu/return_address.hpp"

#include "runtime/cpu/frame_rule.hpp"

namespace nfr {

// The lowest bit only says that the caller is Thumb code.
Address pd_return_address(Address word) { return word & ~Address{1}; }

}  // namespace nfr
