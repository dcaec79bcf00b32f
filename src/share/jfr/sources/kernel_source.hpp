#pragma once

#include "jfr/sources/source.hpp"

namespace nfr::jfr {

// Samples from the system's own profiler. It fails if that cannot follow every thread of the root.
Result<std::unique_ptr<SampleSource>> make_kernel_source(const SourceTarget& target);

// The kernel's copy ends at a page that the thread has never touched, as in a large buffer. Reading that page
// gives it the shared page of zeros, so the next copies go on. False if the copy did not end so.
bool uncover_stack(ProcessId process, ThreadId thread, const StackSample& sample);

}  // namespace nfr::jfr
