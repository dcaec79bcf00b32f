#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

namespace nfr::analysis {

// The least that this share of the values does not exceed. They are ascending, and there is one at least.
inline int64_t percentile_of(std::span<const int64_t> values, double share) {
  const auto rank = static_cast<size_t>(std::ceil(share * static_cast<double>(values.size()) - 1e-9));
  return values[std::clamp<size_t>(rank, 1, values.size()) - 1];
}

}  // namespace nfr::analysis
