#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace nfr::report {

// With its quotes. Any bytes give valid JSON that is also safe on a terminal and inside an HTML script.
void append_json_string(std::string& out, std::string_view text);

// Appends JSON to a string, which its owner may drain at any time.
class Json {
 public:
  explicit Json(std::string& out) : out_(out) {}

  // '{' or '['.
  Json& open(char bracket);
  Json& close(char bracket);
  Json& key(std::string_view name);
  // Already JSON.
  Json& raw(std::string_view text);

  Json& value(std::string_view text);
  // Null unless it is finite.
  Json& value(double number);
  template <std::integral T>
  Json& value(T number) {
    if constexpr (std::same_as<T, bool>) return raw(number ? "true" : "false");
    return raw(std::to_string(number));
  }

  template <typename T>
  Json& member(std::string_view name, const T& content) {
    return key(name).value(content);
  }
  template <typename Range>
  Json& array(const Range& items) {
    open('[');
    for (const auto& item : items) value(item);
    return close(']');
  }

 private:
  std::string& out_;
  bool needs_comma_ = false;
};

}  // namespace nfr::report
