#pragma once

#include "jfr/sources/source.hpp"

namespace nfr::jfr {

// No samples, but the threads and processes, so that their loads and waits can be recorded.
std::unique_ptr<SampleSource> make_proc_source(const SourceTarget& target);

}  // namespace nfr::jfr
