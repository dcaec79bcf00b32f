#pragma once

#include "runtime/cpu/cpu_abi.hpp"
#include "utilities/bytes.hpp"

namespace nfr {

// Reads the registers from the context in a signal's frame. `saved` is a copy of another process's stack from
// there on, and may end early.
bool pd_read_saved_context(ByteSpan saved, Frame& interrupted);

}  // namespace nfr
