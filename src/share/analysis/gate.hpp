#pragma once

#include "analysis/comparison.hpp"

namespace nfr::analysis {

// Whether anything has grown by more than a limit. doc/diff.md gives the rules.
struct Gate {
  struct Excess {
    // Absent for the whole.
    std::optional<FunctionId> function;
    bool with_callees = false;
    Change change;
  };

  // `limit` is a share.
  Gate(const Comparison& comparison, double limit);

  // A growth of the whole by the limit would be within the noise.
  bool is_too_thin() const { return limit > 0 && least_visible > limit; }

  double limit;
  std::vector<Excess> excesses;
  // The least growth of the whole that is beyond its noise, as a share.
  double least_visible = 0;
  // What would do, where it is too thin: runs a side if there are several, else a factor for the samples.
  size_t runs_needed = 0;
  double samples_factor = 0;
};

}  // namespace nfr::analysis
