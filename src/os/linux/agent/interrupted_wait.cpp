// For a CPU whose signal frame has lost the call's first argument to its result.

#include "posix/agent/system.hpp"

namespace nfr::agent_port {

void resume_interrupted_wait(Thread&, void*) {}

}  // namespace nfr::agent_port
