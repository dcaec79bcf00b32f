#pragma once

#include "report/function_counts.hpp"
#include "report/view/view.hpp"

namespace nfr::report {

inline constexpr std::string_view kHotMethods = "hot-methods";

std::unique_ptr<View> make_hot_methods(const ViewOptions& options);

// The heading, the table and the losses.
std::string format_hot_methods(const Profile& profile, const FunctionCounts& counts,
                               const ViewOptions& options);

}  // namespace nfr::report
