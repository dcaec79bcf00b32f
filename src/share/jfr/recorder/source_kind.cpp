#include "jfr/recorder/source_kind.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "utilities/text.hpp"

namespace nfr::jfr {

Result<SourceKind> parse_source_kind(std::string_view name) {
  if (const auto* found = std::ranges::find(kSourceNames, name); found != std::end(kSourceNames))
    return static_cast<SourceKind>(found - std::begin(kSourceNames));
  return Error{fmt::format("there is no source '{}'{}. Use auto, agent, kernel, suspend or proc.",
                           printable(name), suggestion(name, kSourceNames))};
}

Result<SourceKind> common_source(SourceKind first, SourceKind second) {
  if (first == SourceKind::kAutomatic || first == second) return second;
  if (second == SourceKind::kAutomatic) return first;
  return Error{fmt::format("a recorder has one source, and both {} and {} are asked for", name_of(first),
                           name_of(second))};
}

}  // namespace nfr::jfr
