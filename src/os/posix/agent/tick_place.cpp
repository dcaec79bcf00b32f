// For a system or CPU whose signal frame does not show where the thread has come from.

#include "posix/agent/system.hpp"

namespace nfr::agent_port {

bool can_place_ticks() { return false; }

SampleOrigin place_of_tick(const void*) { return SampleOrigin::kTick; }

}  // namespace nfr::agent_port
