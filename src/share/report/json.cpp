#include "report/json.hpp"

#include <fmt/format.h>

#include <cmath>

#include "utilities/unicode.hpp"

namespace nfr::report {

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const auto [code, length, is_valid] = first_character(text);
    const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029;
    if (!is_valid || is_control || code == '<') {
      out += fmt::format("\\u{:04x}", code);
    } else {
      if (code == '"' || code == '\\') out += '\\';
      out += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  out += '"';
}

Json& Json::raw(std::string_view text) {
  if (needs_comma_) out_ += ',';
  out_ += text;
  needs_comma_ = true;
  return *this;
}

Json& Json::open(char bracket) {
  raw({&bracket, 1});
  needs_comma_ = false;
  return *this;
}

Json& Json::close(char bracket) {
  out_ += bracket;
  needs_comma_ = true;
  return *this;
}

Json& Json::key(std::string_view name) {
  value(name);
  out_ += ':';
  needs_comma_ = false;
  return *this;
}

Json& Json::value(std::string_view text) {
  raw("");
  append_json_string(out_, text);
  return *this;
}

Json& Json::value(double number) { return raw(std::isfinite(number) ? fmt::format("{}", number) : "null"); }

}  // namespace nfr::report
