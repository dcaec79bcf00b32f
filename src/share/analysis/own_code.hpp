#pragma once

#include "analysis/function_table.hpp"

namespace nfr::analysis {

// Whether a frame is the program's own, as opposed to the kernel's, the language's runtime or standard
// library, or a wrapper of malloc. `file` may be empty.
bool is_own_code(const Function& function, std::string_view file);

}  // namespace nfr::analysis
