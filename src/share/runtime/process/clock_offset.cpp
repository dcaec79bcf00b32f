#include "runtime/process/clock_offset.hpp"

namespace nfr::os {

Result<Nanos> clock_offset_of(ProcessId) { return 0; }

}  // namespace nfr::os
