#include "runtime/cpu/cpu_abi.hpp"

namespace nfr {

// No registers, so nothing is unwound.
const CpuAbi kCpuAbi = {};

}  // namespace nfr
