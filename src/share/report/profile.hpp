#pragma once

#include <set>

#include "jfr/consumer/chunk.hpp"
#include "report/call_tree.hpp"
#include "report/function_table.hpp"

namespace nfr::report {

// What a profile does not show.
struct Losses {
  // A sum of signed terms: nothing is missing unless it is positive.
  Nanos unsampled_cpu = 0;
  int64_t lost_samples = 0;
  // Of losses that do not say how many samples they held.
  int64_t lost_bytes = 0;
  std::set<std::string> reasons;
  uint64_t truncated_stacks = 0;
};

// The execution samples of a recording, added up by stack.
struct Profile {
  // Set before the first chunk: the wall-clock samples instead, each count standing for one of their periods.
  bool is_wall_clock = false;
  FunctionTable functions;
  // Its frames are function ids.
  CallTree calls;
  uint64_t samples = 0;
  // Zero unless a sample stands for an interval of time, which a JVM's samples do not.
  Nanos sampled_cpu = 0;
  // The latest one.
  Nanos interval = 0;
  bool interval_varies = false;
  Losses losses;
  // Of the latest chunk that names it.
  std::string source;

  // A chunk that fails adds no samples and no losses.
  Status add(const consumer::Chunk& chunk);
};

}  // namespace nfr::report
