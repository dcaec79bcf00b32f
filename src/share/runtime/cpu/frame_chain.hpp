#pragma once

#include "runtime/cpu/frame_rule.hpp"

namespace nfr {

// For a function without unwind data that has set up its frame, where the ABI chains all frames.
Rule pd_rule_by_convention();

}  // namespace nfr
