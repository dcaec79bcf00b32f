#include "analysis/coverage.hpp"

#include "analysis/saturating.hpp"

namespace nfr::analysis {

void Coverage::add(const consumer::Chunk& chunk, const Filter& filter) {
  const ChunkHeader& header = chunk.header();
  origin = chunk.outline().recording_start;
  start = std::min(start, header.start_since_epoch);
  end = std::max(end, saturating_add(header.start_since_epoch, std::max<Nanos>(header.duration, 0)));
  from = filter.begin ? std::max(start, filter.begin->since_epoch(origin)) : start;
  to = filter.end ? std::min(end, filter.end->since_epoch(origin)) : end;
}

}  // namespace nfr::analysis
