#include "runtime/cpu/code_flow.hpp"

namespace nfr {

const bool kFollowsCode = false;

FlowResult pd_flow_from_entry(const FlowImage&, Address, Address) { return {}; }

FlowResult pd_flow_to_return(const FlowImage&, Address, bool) { return {}; }

}  // namespace nfr
