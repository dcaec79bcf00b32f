#pragma once

// Words for the stacks of a StackStore.

#include "analysis/stack_store.hpp"
#include "report/json.hpp"

namespace nfr::report {

// "cache.c:12", or without a file the module. It may be empty.
std::string describe_location(const analysis::StackStore& stacks, const analysis::Frame& frame);
// "remember at cache.c:12"
std::string describe_frame(const analysis::StackStore& stacks, const analysis::Frame& frame);
// "remember at cache.c:12 ← serve at app.c:40", for as many frames as fit, and one at least.
std::string describe_frames(const analysis::StackStore& stacks, std::span<const analysis::Frame> frames,
                            size_t width);
// "worker (4315) and 2 more threads". The list is not empty.
std::string describe_threads(std::span<const analysis::ThreadIdentity> threads);

// `function`, `module`, `file` and `line` of a site's first frame, and `stack`, as members of an object.
void write_site(const analysis::StackStore& stacks, analysis::StackId site, analysis::StackId stack,
                Json& json);

}  // namespace nfr::report
