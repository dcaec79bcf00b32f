#pragma once

#include "runtime/agent/agent_port.hpp"

namespace nfr::agent_port {

// Starts the agent if the environment invites it. Only the first call does anything.
void start_agent();

// The invitation that this process received, as os::kAgentVariable has it; null if the agent is not running.
const char* recorder_address();

// The same even where the agent stands down, which does not stop the program's own events.
const char* invitation();

// False in a child that shares or has copied the agent's memory without fork(): after vfork or a raw clone.
// Such a child must change none of it.
bool owns_agent_state();

// In front of the invitation: the program was not meant to see it.
inline constexpr char kHiddenMark = '+';

}  // namespace nfr::agent_port
