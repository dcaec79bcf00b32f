#pragma once

#include "runtime/cpu/frame_rule.hpp"
#include "symbols/frame_table.hpp"

namespace nfr {

// Runs the entry's instructions up to `address`.
Rule compile_rule(const FrameEntry& entry, Address address);

}  // namespace nfr
