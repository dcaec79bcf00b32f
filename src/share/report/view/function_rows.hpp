#pragma once

#include <span>

#include "analysis/function_table.hpp"

namespace nfr::report {

struct FunctionRow {
  std::vector<std::string> numbers;
  analysis::Function function;
  // A further line, which starts below the name. It is printable.
  std::string note;
};

// Columns of numbers, then the function and its module, which are shortened to keep within `width`.
std::string format_function_rows(const std::vector<std::string>& headings, std::span<const FunctionRow> rows,
                                 size_t width, std::string_view function_heading = "Function",
                                 std::string_view module_heading = "Module");

// Says that there are more than are shown, if there are.
std::string more_rows(size_t shown, size_t all, std::string_view noun);

}  // namespace nfr::report
