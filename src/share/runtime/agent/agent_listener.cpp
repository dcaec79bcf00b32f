#include "runtime/agent/agent_listener.hpp"

namespace nfr::os {

Result<std::unique_ptr<AgentListener>> listen_for_agents(Nanos) { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
