#pragma once

#include "posix/agent/system.hpp"

namespace nfr::agent_port {

// What share_with_recorder has mapped; empty if nothing.
MemoryRange ring_memory();

}  // namespace nfr::agent_port
