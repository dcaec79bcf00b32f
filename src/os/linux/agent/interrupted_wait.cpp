// For a CPU whose signal frame has lost the call's first argument to its result.

#include "linux/agent/ring_wait.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {

bool do_signals_harm_ring_users() { return false; }

void resume_interrupted_wait(Thread&, void*) {}

}  // namespace nfr::agent_port
