#pragma once

#include "jfr/sources/cover.hpp"
#include "runtime/agent/agent_listener.hpp"

namespace nfr::jfr {

// Samples from libnfr, in every process that calls the listener. `reason` is why it was chosen. It has to be
// made before the program starts a child.
ChosenSource make_agent_source(std::unique_ptr<os::AgentListener> listener, CoverPolicy cover,
                               std::string reason);

}  // namespace nfr::jfr
