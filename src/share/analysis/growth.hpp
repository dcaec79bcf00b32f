#pragma once

#include "analysis/live_heap.hpp"

namespace nfr::analysis {

// How fast the live bytes of one site grow. doc/views.md gives the rules.
struct Growth {
  enum class Basis : uint8_t { kNone, kAges, kSnapshots };

  double bytes_per_second = 0;
  Basis basis = Basis::kNone;
};

struct HeapReading {
  Nanos time = 0;
  double bytes = 0;
};

// `rows` are the site's in the last snapshot, and `history` has its bytes in each snapshot up to that one.
Growth estimate_growth(std::span<const LiveHeap::Row> rows, Nanos tracked,
                       std::span<const HeapReading> history);

}  // namespace nfr::analysis
