#include "linux/agent/probe_site.hpp"

namespace nfr::agent_port {

// nop; ret
const ProbeSite kProbeSite = {{0x1f, 0x20, 0x03, 0xd5, 0xc0, 0x03, 0x5f, 0xd6}, "-8@[x0, %zu]"};

}  // namespace nfr::agent_port
