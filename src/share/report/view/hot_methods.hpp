#pragma once

#include "analysis/function_counts.hpp"
#include "report/view/view.hpp"

namespace nfr::report {

inline constexpr std::string_view kHotMethods = "hot-methods";

std::unique_ptr<View> make_hot_methods(const ViewOptions& options);

// The heading, the table and the losses.
std::string format_hot_methods(const analysis::Profile& profile, const analysis::FunctionCounts& counts,
                               const ViewOptions& options);

}  // namespace nfr::report
