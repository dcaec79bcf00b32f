#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

// Sums of numbers from a file, which may be anything, stop at the ends of the range.
namespace nfr::analysis {

inline constexpr int64_t kMaxSum = std::numeric_limits<int64_t>::max();

constexpr int64_t saturating_add(int64_t sum, int64_t term) {
  return term >= 0 ? std::min(sum, kMaxSum - term) + term : std::max(sum, -kMaxSum - 1 - term) + term;
}

// Neither factor is negative.
constexpr int64_t saturating_multiply(int64_t left, int64_t right) {
  return right != 0 && left > kMaxSum / right ? kMaxSum : left * right;
}

}  // namespace nfr::analysis
