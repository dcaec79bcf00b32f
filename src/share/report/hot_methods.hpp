#pragma once

#include "report/profile.hpp"

namespace nfr::report {

struct HotMethod {
  FunctionId function = 0;
  // The samples that have it on top of the stack.
  uint64_t self = 0;
  // The samples that have it anywhere in the stack, however often.
  uint64_t total = 0;
};

// By self, then total, then name.
std::vector<HotMethod> rank_methods(const Profile& profile);

inline constexpr std::string_view kViews[] = {"hot-methods"};

struct TableLimits {
  static constexpr size_t kNarrowest = 50;

  // Names are shortened to keep a row within this many columns.
  size_t width = 120;
  // 0 for all.
  size_t rows = 25;
};

// The heading, the table and the losses.
std::string format_hot_methods(const Profile& profile, const TableLimits& limits);

}  // namespace nfr::report
