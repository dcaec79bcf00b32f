#pragma once

#include "jfr/sources/source.hpp"

namespace nfr::jfr {

// Samples taken by stopping one running thread at a time.
std::unique_ptr<SampleSource> make_suspend_source(const SourceTarget& target);

}  // namespace nfr::jfr
