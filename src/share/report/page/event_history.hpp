#pragma once

#include "analysis/spans.hpp"
#include "report/page/findings.hpp"

namespace nfr::report {

// The program's own events, as the report shows them.
class EventHistory {
 public:
  struct Series {
    // Of each event.
    std::vector<std::pair<Nanos, Nanos>> ends_and_durations;
    double total = 0;
    analysis::Span slowest;
  };

  explicit EventHistory(const analysis::Filter& filter);

  // As a consumer::ChunkVisitor.
  Result<consumer::Merge> read(const consumer::Chunk& chunk) { return reader_.read(chunk); }

  // The few types that took the most time, or failing that came most often.
  std::vector<std::pair<std::string, const Series*>> chief_types() const;
  // The slowest event of the first of those. Its link is to the first of `profiles` that has samples in it.
  std::optional<Finding> finding(Nanos origin, std::span<const analysis::CallProfile* const> profiles,
                                 const std::string& files) const;

 private:
  // By the reader's types.
  std::vector<Series> series_;
  analysis::SpanReader reader_;
};

}  // namespace nfr::report
