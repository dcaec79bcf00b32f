#include "analysis/student.hpp"

#include <cmath>
#include <numbers>

namespace nfr::analysis {
namespace {

// The chance that |t| is below sqrt(freedom) * tan(angle). For whole degrees of freedom it is a finite
// series.
double student_within(double angle, size_t freedom) {
  const bool is_odd = freedom % 2 == 1;
  double term = is_odd ? std::cos(angle) : 1;
  double sum = 0;
  for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
    sum += term;
    term *= std::pow(std::cos(angle), 2) * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return is_odd ? 2 / std::numbers::pi * (angle + std::sin(angle) * sum) : std::sin(angle) * sum;
}

}  // namespace

double student_bound(double chance, size_t freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 50; step++) {
    const double middle = (low + high) / 2;
    (student_within(middle, freedom) < 1 - 2 * chance ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(freedom)) * std::tan(low);
}

}  // namespace nfr::analysis
