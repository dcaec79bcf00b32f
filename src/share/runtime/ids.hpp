#pragma once

#include <cstdint>

namespace nfr {

using ProcessId = int64_t;
using ThreadId = int64_t;
// An address in a recorded program, which has the recorder's word size and byte order.
using Address = uintptr_t;

}  // namespace nfr
