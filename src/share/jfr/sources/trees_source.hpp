#pragma once

#include "jfr/process/scope_request.hpp"
#include "jfr/sources/source.hpp"

namespace nfr::jfr {

// Gives a source that was opened for SourceTarget::kMany the trees of the request, as they turn up.
std::unique_ptr<SampleSource> make_trees_source(ScopeRequest request, std::unique_ptr<SampleSource> source);

}  // namespace nfr::jfr
