#include "runtime/cpu/own_tables.hpp"

#include "runtime/cpu/frame_rule.hpp"

namespace nfr {

Rule pd_rule_from_own_tables(const CodeImage&, Address) { return {}; }

}  // namespace nfr
