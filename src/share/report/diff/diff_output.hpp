#pragma once

#include "analysis/comparison.hpp"

namespace nfr::report {

// `rows` is how many functions to show; 0 for all.
std::string diff_text(const analysis::Comparison& comparison, size_t rows, size_t width);
std::string diff_json(const analysis::Comparison& comparison, size_t rows);
std::string diff_html(analysis::Comparison& comparison);

// A line for each thing that grew by more than `limit`, a share. Empty if nothing did.
std::string describe_excess(const analysis::Comparison& comparison, double limit);

}  // namespace nfr::report
