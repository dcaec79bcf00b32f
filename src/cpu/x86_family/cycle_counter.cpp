#include "runtime/cpu/cycle_counter.hpp"

namespace nfr {

uint64_t pd_cycle_counter() { return __builtin_ia32_rdtsc(); }

const char kCycleCounterName[] = "tsc";

}  // namespace nfr
