#pragma once

#include "analysis/gate.hpp"
#include "report/page/page.hpp"

namespace nfr::report {

// `rows` is how many functions to show; 0 for all.
std::string diff_text(const analysis::Comparison& comparison, size_t rows, size_t width);
// `gate` may be null.
std::string diff_json(const analysis::Comparison& comparison, size_t rows, const analysis::Gate* gate);
std::string diff_html(analysis::Comparison& comparison, const PageOrigin& origin = {});

// A line for each thing that grew by more than the limit.
std::string describe_excess(const analysis::Comparison& comparison, const analysis::Gate& gate);
// For a gate that is too thin: what it could have seen, and what it needs.
std::string describe_thinness(const analysis::Gate& gate);

}  // namespace nfr::report
