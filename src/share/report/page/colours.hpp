#pragma once

#include <span>

#include "analysis/function_table.hpp"

namespace nfr::report {

// Gives the heaviest modules, or Java packages, a hue each. An interpreted language always has the same.
class Colours {
 public:
  struct Group {
    std::string label;
    int hue = 0;
    // In percent.
    int saturation = 0;
  };

  // `weights` is by function.
  Colours(const analysis::FunctionTable& functions, std::span<const uint64_t> weights);

  // Each is in use.
  const std::vector<Group>& groups() const { return groups_; }
  size_t group_of(analysis::FunctionId function) const { return group_of_[function]; }

 private:
  std::vector<Group> groups_;
  std::vector<size_t> group_of_;
};

}  // namespace nfr::report
