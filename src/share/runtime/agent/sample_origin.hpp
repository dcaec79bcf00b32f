#pragma once

#include <cstdint>

namespace nfr {

// What made the agent take a sample. Its own timers expire on the system's tick.
enum class SampleOrigin : uint32_t {
  // In the program's own code, as far as can be told.
  kTick,
  kTickInCall,
  // The thread may have been in the system, for a page fault.
  kTickAtFault,
  // One of the recorder's timers, which expire only in the program's own code.
  kRecorderTimer,
};

}  // namespace nfr
