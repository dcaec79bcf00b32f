#pragma once

#include "analysis/filter.hpp"

namespace nfr::analysis {

// The stretch of time that a recording holds, and the part of it that a filter keeps. All are since the
// epoch.
struct Coverage {
  void add(const consumer::Chunk& chunk, const Filter& filter);

  // Collapsed stacks have no time.
  bool is_known() const { return start <= end; }
  // The filter's times lie outside the recording.
  bool is_missed() const { return is_known() && is_partial() && from >= to; }
  bool is_partial() const { return from != start || to != end; }
  Nanos length() const { return from < to ? consumer::wrapping_subtract(to, from) : 0; }

  // Times in filters count from here.
  Nanos origin = 0;
  Nanos start = INT64_MAX;
  Nanos end = INT64_MIN;
  // What is kept.
  Nanos from = INT64_MAX;
  Nanos to = INT64_MIN;
};

}  // namespace nfr::analysis
