#pragma once

#include <string>
#include <string_view>

namespace nfr::report {

// For the content or an attribute of an XML or HTML element. The result is ASCII, and what XML cannot hold
// becomes U+FFFD.
void append_markup_text(std::string& out, std::string_view text);

inline std::string markup_text(std::string_view text) {
  std::string out;
  append_markup_text(out, text);
  return out;
}

}  // namespace nfr::report
