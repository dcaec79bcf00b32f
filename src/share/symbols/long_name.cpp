#include "symbols/long_name.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace nfr {
namespace {

// FNV-1a, which gives the same name in every build of nfr.
std::string elision_mark(std::string_view identity) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : identity) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001b3;
  return fmt::format("...#{:016x}", hash);
}

// The length of the operator that `rest` begins with, if its angles are no brackets.
size_t operator_length(std::string_view before, std::string_view rest) {
  if (rest.starts_with("->")) return 2;
  if (!before.ends_with("operator")) return 0;
  for (const std::string_view spelling : {"<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "<", ">"}) {
    if (rest.starts_with(spelling)) return spelling.size();
  }
  return 0;
}

// Empty if the brackets do not match.
std::string without_deep_arguments(std::string_view name, int kept_depth, std::string mark) {
  std::string text;
  int depth = 0;
  for (size_t at = 0; at < name.size();) {
    const size_t length = operator_length(name.substr(0, at), name.substr(at));
    if (length == 0 && name[at] == '>' && --depth < 0) return "";
    if (depth <= kept_depth) text += name.substr(at, std::max<size_t>(length, 1));
    if (length == 0 && name[at] == '<' && depth++ == kept_depth) text += std::exchange(mark, "...");
    at += std::max<size_t>(length, 1);
  }
  return depth == 0 ? text : "";
}

size_t start_of_character(std::string_view text, size_t at) {
  while (at > 0 && (text[at] & 0xc0) == 0x80) at--;
  return at;
}

}  // namespace

std::string shorten_name(std::string name, std::string_view identity) {
  constexpr int kMaxKeptDepth = 3;
  if (name.size() <= kMaxNameLength) return name;
  const std::string mark = elision_mark(identity);
  for (int depth = kMaxKeptDepth; depth >= 0; depth--) {
    std::string shorter = without_deep_arguments(name, depth, mark);
    if (!shorter.empty() && shorter.size() <= kMaxNameLength) return shorter;
  }
  const size_t kept = (kMaxNameLength - mark.size()) / 2 - 8;
  return name.substr(0, start_of_character(name, kept)) + mark + "..." +
         name.substr(start_of_character(name, name.size() - kept));
}

}  // namespace nfr
