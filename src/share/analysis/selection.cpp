#include "analysis/selection.hpp"

#include <algorithm>

#include "utilities/text.hpp"

namespace nfr::analysis {

bool matches_any(std::string_view list, std::string_view text) {
  return std::ranges::any_of(split(list, ","),
                             [&](std::string_view glob) { return matches_glob(trim(glob), text); });
}

bool is_named(const consumer::Type& type, std::string_view list) {
  return matches_any(list, type.name) || matches_any(list, type.simple_name());
}

bool is_in_category(const consumer::Type& type, std::string_view list) {
  return std::ranges::any_of(type.categories, [&](std::string_view category) {
    std::string initials;
    for (const std::string_view word : split(category, " ")) initials += word[0];
    return matches_any(list, category) || (initials.size() > 1 && matches_any(list, initials));
  });
}

std::vector<const consumer::Type*> choose_types(const consumer::Chunk& chunk, std::string_view choices) {
  std::vector<const consumer::Type*> types;
  for (const std::string_view choice : split(choices, "|")) {
    for (const std::string_view name : split(choice, ",")) {
      const consumer::Type* type = chunk.metadata().find(name);
      if (type != nullptr && chunk.tally(*type).count > 0) types.push_back(type);
    }
    if (!types.empty()) break;
  }
  return types;
}

}  // namespace nfr::analysis
