#pragma once

#include "analysis/startup.hpp"
#include "report/view/view.hpp"

namespace nfr::report {

inline constexpr std::string_view kStartupView = "startup";

std::unique_ptr<View> make_startup_view(const ViewOptions& options);

// A sentence or two: when it settled, and what had been busy.
std::string summarize_startup(const analysis::Startup& startup);
std::string startup_tables(const analysis::Startup& startup, const ViewOptions& options);

}  // namespace nfr::report
