#include "report/view/function_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/name_fitting.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {

std::string format_function_rows(const std::vector<std::string>& headings, std::span<const FunctionRow> rows,
                                 size_t width, std::string_view function_heading,
                                 std::string_view module_heading) {
  constexpr std::string_view kGap = "  ";
  std::vector<size_t> widths;
  widths.reserve(headings.size());
  for (const std::string& heading : headings) widths.push_back(heading.size());
  size_t name_width = function_heading.size();
  // 0 leaves the column out.
  size_t module_width = 0;
  for (const FunctionRow& row : rows) {
    for (size_t i = 0; i < widths.size(); i++) widths[i] = std::max(widths[i], columns_of(row.numbers[i]));
    name_width = std::max(name_width, columns_of(printable(row.function.name)));
    module_width = std::max(module_width, columns_of(printable(row.function.module)));
  }
  const auto numbers = [&](const std::vector<std::string>& texts) {
    std::string text;
    for (size_t i = 0; i < widths.size(); i++) {
      // A share stands close to its count.
      const bool share_follows = i + 1 < widths.size() && headings[i + 1].ends_with('%');
      text += fmt::format("{:>{}}{}", texts[i], widths[i], share_follows ? " " : kGap);
    }
    return text;
  };

  // Modules get what the functions leave, and at least a quarter.
  if (module_width > 0) module_width = std::max(module_width, module_heading.size());
  const size_t room =
      width - std::min(width, numbers(headings).size() + (module_width > 0 ? kGap.size() : 0));
  module_width =
      std::min(module_width, std::max({room - std::min(room, name_width), room / 4, module_heading.size()}));
  name_width = std::min(name_width, std::max(room - std::min(room, module_width), function_heading.size()));
  const auto names = [&](std::string_view function, std::string_view module) {
    std::string text = fit_name(function, name_width);
    if (module_width > 0 && !module.empty())
      text.append(name_width - columns_of(text), ' ').append(kGap).append(fit_name(module, module_width));
    return text + '\n';
  };

  std::string text = numbers(headings) + names(function_heading, module_heading);
  const size_t indent = numbers(headings).size() + kGap.size();
  for (const FunctionRow& row : rows) {
    text += numbers(row.numbers) + names(printable(row.function.name), printable(row.function.module));
    if (!row.note.empty())
      text.append(indent, ' ').append(cut_to(row.note, width - std::min(width, indent), false)) += '\n';
  }
  return text;
}

std::string more_rows(size_t shown, size_t all, std::string_view noun) {
  if (shown == all) return "";
  return fmt::format("... and {}; --limit 0 shows all.\n",
                     count_of(all - shown, "more " + std::string(noun)));
}

}  // namespace nfr::report
