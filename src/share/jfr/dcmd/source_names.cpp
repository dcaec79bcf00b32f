#include "jfr/dcmd/source_names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "utilities/text.hpp"

namespace nfr::dcmd {

Result<std::string> parse_source_name(const std::string& name) {
  if (std::ranges::find(kSourceNames, name) != std::end(kSourceNames)) return name;
  return Error{fmt::format("there is no source '{}'{}. Use auto, agent, kernel, suspend or proc.",
                           printable(name), suggestion(name, kSourceNames))};
}

Result<std::string> common_source(const std::string& first, const std::string& second) {
  if (first == "auto" || first == second) return second;
  if (second == "auto") return first;
  return Error{fmt::format("a recorder has one source, and both {} and {} are asked for", first, second)};
}

}  // namespace nfr::dcmd
