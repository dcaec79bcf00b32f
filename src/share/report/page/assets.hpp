#pragma once

#include <string_view>

namespace nfr::report {

// The content of a .js or .css file of this directory. The build embeds them.
std::string_view page_asset(std::string_view name);

}  // namespace nfr::report
