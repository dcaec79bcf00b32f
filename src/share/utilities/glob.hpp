#pragma once

#include <string_view>

namespace nfr {

// Of the whole text. `*` stands for any bytes, and `?` for one.
inline bool matches_glob(std::string_view pattern, std::string_view text) {
  // Only the latest star is ever tried again, which keeps the work to the product of the lengths.
  size_t star = std::string_view::npos;
  size_t resume = 0;
  size_t next = 0;
  for (size_t at = 0; at < text.size();) {
    if (next < pattern.size() && pattern[next] == '*') {
      star = next++;
      resume = at;
    } else if (next < pattern.size() && (pattern[next] == '?' || pattern[next] == text[at])) {
      next++;
      at++;
    } else if (star != std::string_view::npos) {
      next = star + 1;
      at = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', next) == std::string_view::npos;
}

}  // namespace nfr
