#include "runtime/cpu/frame_chain.hpp"

#include "runtime/cpu/frame_rule.hpp"

namespace nfr {

Rule pd_rule_by_convention() { return {}; }

}  // namespace nfr
