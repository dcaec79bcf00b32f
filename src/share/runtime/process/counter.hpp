#pragma once

#include <cstdint>

namespace nfr::os {

// What the system can count in a thread, besides its time. All but the first two take the processor's help.
enum class Counter : uint8_t {
  kPageFaults,
  kContextSwitches,
  kCycles,
  kInstructions,
  kCacheMisses,
  kBranchMisses
};

}  // namespace nfr::os
