#include "report/page/colours.hpp"

#include <algorithm>

namespace nfr::report {
namespace {

// Neighbours differ most, and none is near the kernel's amber.
constexpr int kHues[] = {210, 150, 268, 348, 184, 84, 306, 236};

bool has_family(const analysis::Function& function) {
  return function.kind == analysis::Function::Kind::kNative ||
         function.kind == analysis::Function::Kind::kJvm;
}

// For a function whose family has no hue of its own.
Colours::Group group_of_kind(analysis::Function::Kind kind) {
  using enum analysis::Function::Kind;
  switch (kind) {
    case kKernel: return {"kernel", 36, 92};
    case kMissing: return {"not known", 0, 0};
    case kPython: return {"Python", 125, 62};
    case kRuby: return {"Ruby", 356, 85};
    case kJavaScript: return {"JavaScript", 62, 75};
    case kRoot: return {"process or thread", 215, 14};
    default: return {"other", 30, 22};
  }
}

std::string family_of(const analysis::Function& function) {
  if (function.kind != analysis::Function::Kind::kJvm)
    return function.module.empty() ? "code" : function.module;
  // Two levels of the package, which are in lower case.
  const std::string& name = function.name;
  size_t end = 0;
  for (int level = 0; level < 2; level++) {
    const size_t start = end == 0 ? 0 : end + 1;
    const size_t dot = name.find('.', start);
    if (dot == std::string::npos || name[start] < 'a' || name[start] > 'z') break;
    end = dot;
  }
  return end == 0 ? "default package" : name.substr(0, end);
}

}  // namespace

Colours::Colours(const analysis::FunctionTable& functions, std::span<const uint64_t> weights)
    : group_of_(functions.size()) {
  constexpr int kLeastDistance = 30;
  std::map<std::string, uint64_t> families;
  std::vector<int> hues(std::begin(kHues), std::end(kHues));
  for (analysis::FunctionId id = 0; id < functions.size(); id++) {
    if (weights[id] == 0) continue;
    if (has_family(functions[id])) families[family_of(functions[id])] += weights[id];
    if (!functions[id].is_interpreted() && functions[id].kind != analysis::Function::Kind::kJavaScript)
      continue;
    std::erase_if(hues, [&](int hue) {
      return std::abs(hue - group_of_kind(functions[id].kind).hue) < kLeastDistance;
    });
  }
  std::vector<std::pair<std::string, uint64_t>> ranked(families.begin(), families.end());
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& left, const auto& right) { return left.second > right.second; });
  for (size_t i = 0; i < std::min(ranked.size(), hues.size()); i++)
    groups_.push_back({ranked[i].first, hues[i], 62});

  const size_t named = groups_.size();
  for (analysis::FunctionId id = 0; id < functions.size(); id++) {
    if (weights[id] == 0) continue;
    const std::string family = has_family(functions[id]) ? family_of(functions[id]) : "";
    size_t& place = group_of_[id];
    while (place < named && groups_[place].label != family) place++;
    if (place < named) continue;
    const Group group = group_of_kind(functions[id].kind);
    while (place < groups_.size() && groups_[place].label != group.label) place++;
    if (place == groups_.size()) groups_.push_back(group);
  }
}

}  // namespace nfr::report
