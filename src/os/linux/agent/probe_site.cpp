#include "linux/agent/probe_site.hpp"

namespace nfr::agent_port {

const ProbeSite kProbeSite = {};

}  // namespace nfr::agent_port
