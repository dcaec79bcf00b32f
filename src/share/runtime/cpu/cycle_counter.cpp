#include "runtime/cpu/cycle_counter.hpp"

namespace nfr {

uint64_t pd_cycle_counter() { return 0; }

const char kCycleCounterName[] = "";

}  // namespace nfr
