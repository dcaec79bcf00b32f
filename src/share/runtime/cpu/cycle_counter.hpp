#pragma once

#include <cstdint>

namespace nfr {

// A counter that is quicker to read than the clock. 0 on a CPU whose port has none.
uint64_t pd_cycle_counter();

// What Linux calls that counter. Once the system keeps its time by it, it runs evenly and alike on all
// processors. Empty without one.
extern const char kCycleCounterName[];

}  // namespace nfr
