#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "utilities/bytes.hpp"
#include "utilities/glob.hpp"

namespace nfr {

std::string_view trim(std::string_view text);
// Threads of one pool differ only in those.
std::string without_digits(std::string_view text);
std::string lowercase(std::string_view text);
// The non-empty pieces between any of `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string join(std::span<const std::string_view> pieces, std::string_view separator);
std::string_view base_name(std::string_view path);
std::string to_hex(ByteSpan bytes);
// Empty unless all of `text` is pairs of digits.
std::string from_hex(std::string_view text);

// Valid UTF-8 without control characters, so that a name cannot act as a terminal escape.
std::string printable(std::string_view text);
// The same, but for the control characters in `spared`.
void append_printable(std::string& out, std::string_view text, std::string_view spared = "");
// The words as a POSIX shell would need them typed.
std::string shell_quote(std::span<const std::string> words);
size_t edit_distance(std::string_view from, std::string_view to);
// " (did you mean 'x'?)" for the candidate nearest to `word`, or "" when none is near.
std::string suggestion(std::string_view word, std::span<const std::string_view> candidates);

// The rest of the first line that starts with `key`, less the colon and blanks that follow the key.
std::optional<std::string_view> value_of_line(std::string_view text, std::string_view key);

// Fails unless all of `text` is the number.
template <typename T, typename... Base>
std::optional<T> parse_number(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// The first word of value_of_line, as a number.
std::optional<int64_t> number_of_line(std::string_view text, std::string_view key);

}  // namespace nfr
