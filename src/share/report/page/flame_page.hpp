#pragma once

#include "analysis/call_profile.hpp"
#include "report/page/page.hpp"

namespace nfr::report {

struct FlameOptions {
  std::string title;
  // Leaves first, and their callers below them.
  bool is_inverted = false;
  PageOrigin origin;
};

std::string flame_html(analysis::CallProfile& profile, const FlameOptions& options);
// A picture, in which the page of flame_html takes over where scripts run.
std::string flame_svg(analysis::CallProfile& profile, const FlameOptions& options);

}  // namespace nfr::report
