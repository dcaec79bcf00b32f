#pragma once

#include <functional>

namespace nfr::os {

// The errno of `attempt`, or 0 if it is true. A seccomp filter may kill for it, so under one a child goes
// first.
int error_of(const std::function<bool()>& attempt);

}  // namespace nfr::os
