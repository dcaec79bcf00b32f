// POSIX has no way to repeat a call that SA_RESTART does not.

#include "posix/agent/system.hpp"

namespace nfr::agent_port {

void resume_interrupted_wait(Thread&, void*) {}

}  // namespace nfr::agent_port
