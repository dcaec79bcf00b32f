#pragma once

#include <string>
#include <string_view>

// Texts here are valid UTF-8, and a character counts as one column.
namespace nfr::report {

size_t columns_of(std::string_view text);
std::string_view slice_columns(std::string_view text, size_t first, size_t count);
// Shortens a text to `width` columns, with dots in place of its end or its beginning.
std::string cut_to(std::string_view text, size_t width, bool at_beginning);

// Any bytes as a name for a sentence or a page: a long one keeps all but its template arguments.
std::string short_name(std::string_view name);

// Shortens a name to `width` columns, giving up what says least first: template arguments from the innermost
// outwards, then the middle of what is left.
std::string fit_name(std::string_view name, size_t width);

}  // namespace nfr::report
