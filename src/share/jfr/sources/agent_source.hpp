#pragma once

#include "jfr/sources/source.hpp"
#include "runtime/agent/agent_listener.hpp"

namespace nfr::jfr {

// Samples from libnfr, in every process that calls the listener.
std::unique_ptr<SampleSource> make_agent_source(std::unique_ptr<os::AgentListener> listener);

}  // namespace nfr::jfr
