#pragma once

#include <string>
#include <string_view>

namespace nfr {

inline constexpr size_t kMaxNameLength = 2048;

// A name that is too long loses its innermost template arguments, or else its middle. Where the first part is
// missing stands a hash of `identity`, so two functions never get the same name by this.
std::string shorten_name(std::string name, std::string_view identity);

}  // namespace nfr
