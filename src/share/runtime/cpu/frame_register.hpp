#pragma once

#include "runtime/ids.hpp"

namespace nfr {

// What the caller has in its frame pointer, given its __builtin_frame_address(0). On most CPUs that is the
// same.
Address pd_frame_register(const void* frame_address);

}  // namespace nfr
