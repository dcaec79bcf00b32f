#include "report/name_fitting.hpp"

#include <algorithm>
#include <vector>

#include "utilities/text.hpp"

namespace nfr::report {
namespace {

constexpr std::string_view kEllipsis = "...";
constexpr int kDeepestShownArguments = 4;

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

size_t offset_of_column(std::string_view text, size_t column) {
  for (size_t offset = 0; offset < text.size(); offset++) {
    if (starts_character(text[offset]) && column-- == 0) return offset;
  }
  return text.size();
}

// The length of the `operator<<` or the like that starts `text`, whose angles open and close nothing.
size_t angled_operator_length(std::string_view text) {
  constexpr std::string_view kKeyword = "operator";
  if (!text.starts_with(kKeyword)) return 0;
  for (const std::string_view symbol : {"<=>", "<<", ">>", "->", "<", ">"}) {
    if (text.substr(kKeyword.size()).starts_with(symbol)) return kKeyword.size() + symbol.size();
  }
  return 0;
}

// Template arguments follow a name. Java's <init>, Python's <module> and Rust's <Type as Trait> do not.
bool opens_arguments(std::string_view before, std::string_view rest) {
  if (before.ends_with("operator< ") || before.ends_with("operator<< ")) return true;
  if (before.ends_with("::")) return !rest.starts_with("<impl ");
  return !before.empty() && std::string_view(". <(#:").find(before.back()) == std::string_view::npos;
}

// Keeps `kept_depth` levels of template arguments. A name whose angles do not pair stays as it is.
std::string fold_arguments(std::string_view name, int kept_depth, std::string_view ellipsis) {
  std::string folded;
  // For each open angle, whether it holds arguments.
  std::vector<bool> open;
  int depth = 0;
  for (size_t at = 0; at < name.size();) {
    const std::string_view rest = name.substr(at);
    const size_t length = rest.starts_with("->") ? 2 : std::max<size_t>(angled_operator_length(rest), 1);
    const std::string_view token = rest.substr(0, length);
    if (token == ">" && !open.empty()) {
      depth -= open.back() ? 1 : 0;
      open.pop_back();
    }
    if (depth <= kept_depth) folded += token;
    if (token == "<") {
      open.push_back(opens_arguments(name.substr(0, at), rest));
      if (open.back() && depth++ == kept_depth) folded += ellipsis;
    }
    at += length;
  }
  return open.empty() ? folded : std::string(name);
}

// The end of a qualified name says most, so it gets two thirds.
std::string cut_middle(std::string_view text, size_t width) {
  if (width <= kEllipsis.size()) return std::string(kEllipsis.substr(0, width));
  const size_t head = (width - kEllipsis.size()) / 3;
  const size_t tail = width - kEllipsis.size() - head;
  std::string cut(text.substr(0, offset_of_column(text, head)));
  cut += kEllipsis;
  cut += text.substr(offset_of_column(text, columns_of(text) - tail));
  return cut;
}

}  // namespace

size_t columns_of(std::string_view text) {
  return static_cast<size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

std::string_view slice_columns(std::string_view text, size_t first, size_t count) {
  text.remove_prefix(offset_of_column(text, first));
  return text.substr(0, offset_of_column(text, count));
}

std::string cut_to(std::string_view text, size_t width, bool at_beginning) {
  const size_t columns = columns_of(text);
  if (columns <= width) return std::string(text);
  const std::string dots(kEllipsis.substr(0, width));
  const size_t kept = width - dots.size();
  if (at_beginning) return dots + std::string(slice_columns(text, columns - kept, kept));
  return std::string(slice_columns(text, 0, kept)) + dots;
}

std::string short_name(std::string_view name) {
  constexpr size_t kShortEnough = 48;
  const std::string whole = printable(name);
  return columns_of(whole) <= kShortEnough ? whole : fold_arguments(whole, 0, "…");
}

std::string fit_name(std::string_view name, size_t width) {
  std::string fitted(name);
  for (int depth = kDeepestShownArguments; depth >= 0 && columns_of(fitted) > width; depth--)
    fitted = fold_arguments(name, depth, kEllipsis);
  return columns_of(fitted) > width ? cut_middle(fitted, width) : fitted;
}

}  // namespace nfr::report
