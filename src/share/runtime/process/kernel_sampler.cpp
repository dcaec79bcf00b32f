#include "runtime/process/kernel_sampler.hpp"

namespace nfr::os {

Result<std::unique_ptr<KernelSampler>> open_kernel_sampler(Nanos) { return FUNCTIONALITY_NOT_IMPLEMENTED; }

Result<std::unique_ptr<KernelSampler>> open_counter_sampler(Counter, uint64_t) {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}

}  // namespace nfr::os
