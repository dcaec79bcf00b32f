#include "utilities/text.hpp"

#include <algorithm>
#include <numeric>

#include "utilities/unicode.hpp"

namespace nfr {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

}  // namespace

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); i++) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) + 1 - first);
}

std::string without_digits(std::string_view text) {
  std::string rest(text);
  std::erase_if(rest, [](char letter) { return letter >= '0' && letter <= '9'; });
  return rest;
}

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string join(std::span<const std::string_view> pieces, std::string_view separator) {
  std::string text;
  for (const std::string_view piece : pieces) (text += text.empty() ? "" : separator) += piece;
  return text;
}

std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of('/') + 1); }

std::string to_hex(ByteSpan bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

void append_printable(std::string& out, std::string_view text, std::string_view spared) {
  while (!text.empty()) {
    const auto plain = std::ranges::find_if(text, [](char letter) { return uint8_t(letter - 0x20) >= 0x5f; });
    out.append(text.begin(), plain);
    text.remove_prefix(static_cast<size_t>(plain - text.begin()));
    if (text.empty()) break;
    const Character next = first_character(text);
    const bool is_kept =
        next.is_valid && (next.code >= 0xa0 || spared.find(text[0]) != std::string_view::npos);
    out += is_kept ? text.substr(0, next.length) : "?";
    text.remove_prefix(next.length);
  }
}

std::string from_hex(std::string_view text) {
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(2)) {
    const std::optional<uint8_t> byte = parse_number<uint8_t>(text.substr(0, 2), 16);
    if (!byte || text.size() == 1) return "";
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

std::string printable(std::string_view text) {
  std::string result;
  append_printable(result, text);
  return result;
}

std::string shell_quote(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    if (!word.empty() && word.find_first_of(" \t\n'\"\\$`;&|<>()*?[]{}!#~") == std::string::npos) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char letter : word) line += letter == '\'' ? "'\\''" : std::string(1, letter);
    line += '\'';
  }
  return line;
}

std::string suggestion(std::string_view word, std::span<const std::string_view> candidates) {
  const std::string wanted = lowercase(word.substr(0, 100));
  std::string_view nearest;
  size_t least = std::max<size_t>(2, wanted.size() / 3) + 1;
  for (const std::string_view candidate : candidates) {
    // The beginning of a name is a better guess than two letters changed.
    const bool is_beginning = wanted.size() >= 3 && lowercase(candidate).starts_with(wanted + '-');
    const size_t distance = is_beginning ? 1 : edit_distance(wanted, lowercase(candidate));
    if (distance >= least || distance >= std::max(wanted.size(), candidate.size())) continue;
    least = distance;
    nearest = candidate;
  }
  return nearest.empty() ? "" : " (did you mean '" + std::string(nearest) + "'?)";
}

std::optional<std::string_view> value_of_line(std::string_view text, std::string_view key) {
  for (size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    if (at > 0 && text[at - 1] != '\n') continue;
    std::string_view rest = text.substr(at + key.size());
    rest = rest.substr(0, rest.find('\n'));
    if (rest.find_first_of(": \t=") != 0) continue;
    rest.remove_prefix(std::min(rest.find_first_not_of(": \t="), rest.size()));
    return trim(rest);
  }
  return std::nullopt;
}

std::optional<int64_t> number_of_line(std::string_view text, std::string_view key) {
  const std::optional<std::string_view> value = value_of_line(text, key);
  if (!value) return std::nullopt;
  return parse_number<int64_t>(value->substr(0, value->find_first_of(kBlanks)));
}

}  // namespace nfr
