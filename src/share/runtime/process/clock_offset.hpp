#pragma once

#include "runtime/ids.hpp"
#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr::os {

// How far monotonic_time() in that process is ahead of the machine's, as in a container that was restored.
Result<Nanos> clock_offset_of(ProcessId process);

}  // namespace nfr::os
