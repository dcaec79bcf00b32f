#pragma once

// What the sources that read the kernel's records have in common.

#include "jfr/stacks/capture.hpp"
#include "runtime/process/kernel_sampler.hpp"

namespace nfr::jfr {

// `sample` is one of `batch`, into which the result points.
Capture capture_of(const os::KernelRecord& sample, const os::KernelBatch& batch, RecordedProcess& process);

// The kernel's copy ends at a page that the thread has never touched, as in a large buffer. Reading that page
// gives it the shared page of zeros, so the next copies go on.
class StackUncoverer {
 public:
  // For a capture whose stack has come out truncated. It acts on a few dozen a second at most.
  void uncover(const Capture& capture);

 private:
  Nanos next_time_ = 0;
};

}  // namespace nfr::jfr
