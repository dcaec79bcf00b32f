#pragma once

#include "symbols/go_table.hpp"
#include "unwind/rule.hpp"

namespace nfr {

// Of kind `none` outside Go's code.
Rule compile_go_rule(const GoTable& table, Address address);

}  // namespace nfr
