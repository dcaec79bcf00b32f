// POSIX has no way for a program to forbid itself a call.

#include "posix/agent/system.hpp"

namespace nfr::agent_port {

bool may_make(Calls) { return true; }

void forbid(Calls) {}

}  // namespace nfr::agent_port
