#pragma once

#include "analysis/growth.hpp"

namespace nfr::analysis {

// The live blocks that one program allocated at one site.
struct HeapSite {
  StackId site = 0;
  // The one with the most bytes.
  StackId stack = 0;
  std::string program;
  std::vector<int64_t> process_ids;
  int64_t bytes = 0;
  int64_t blocks = 0;
  int64_t samples = 0;
  Nanos oldest = 0;
  Nanos youngest = INT64_MAX;
  Growth growth;
};

// The fastest growing first, and then the largest.
std::vector<HeapSite> rank_by_growth(const LiveHeap& heap);

}  // namespace nfr::analysis
