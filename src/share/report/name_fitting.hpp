#pragma once

#include <string>
#include <string_view>

// Texts here are valid UTF-8, and a character counts as one column.
namespace nfr::report {

size_t columns_of(std::string_view text);

// Shortens a name to `width` columns, giving up what says least first: template arguments from the innermost
// outwards, then the middle of what is left.
std::string fit_name(std::string_view name, size_t width);

}  // namespace nfr::report
