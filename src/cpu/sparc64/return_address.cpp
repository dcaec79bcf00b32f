#include "runtime/cpu/return_address.hpp"

#include "runtime/cpu/frame_rule.hpp"

namespace nfr {

// A call saves its own address, and a delay slot follows it.
Address pd_return_address(Address word) { return word == 0 ? 0 : word + 8; }

}  // namespace nfr
