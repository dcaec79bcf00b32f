#pragma once

#include "symbols/pe_file.hpp"
#include "unwind/rule.hpp"

namespace nfr {

// `is_top`: the thread was stopped at `address`, so an instruction starts there. Only then can it be in an
// epilogue, or in a leaf that has no unwind data.
Rule compile_pe_rule(const PeFile& file, Address address, bool is_top);

}  // namespace nfr
