#pragma once

#include <span>

#include "utilities/bytes.hpp"

namespace nfr {

// The instructions to which the system has a signal's handler return.
struct SignalReturn {
  ByteSpan code;
  // From the stack pointer to the context that was interrupted, as pd_read_saved_context takes it.
  int32_t context_offset;
};

// The first that matches counts. None are needed where the unwind data of that code says it all, as on
// x86_64.
std::span<const SignalReturn> pd_signal_returns();

}  // namespace nfr
