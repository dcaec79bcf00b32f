#pragma once

#include <cstddef>

namespace nfr::analysis {

// The value of Student's t that is exceeded with that chance, which is under a half.
double student_bound(double chance, size_t freedom);

}  // namespace nfr::analysis
