#include "linux/agent/probe_site.hpp"

namespace nfr::agent_port {

// nop; ret
const ProbeSite kProbeSite = {{0x90, 0xc3}, "-8@%zu(%%rdi)"};

}  // namespace nfr::agent_port
