#pragma once

#include "jfr/sources/source.hpp"

namespace nfr::jfr {

// Samples from the system's own profiler. It fails if that cannot follow every thread of the root.
Result<std::unique_ptr<SampleSource>> make_kernel_source(const SourceTarget& target);

}  // namespace nfr::jfr
