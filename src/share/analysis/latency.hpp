#pragma once

#include "analysis/spans.hpp"

namespace nfr::analysis {

// The durations of events by type, or by type and a field, and what was nested in them.
class Latency {
 public:
  struct Part {
    uint64_t count = 0;
    Nanos total = 0;
    Nanos longest = 0;
  };

  struct Group {
    std::string type;
    // Of the field, if they are grouped by one that the type has.
    std::optional<std::string> value;
    // Ascending, once finished.
    std::vector<Nanos> durations;
    Nanos total = 0;
    // The events directly inside these, by their type and first string.
    std::map<std::string, Part> parts;

    // The least that this share of them does not exceed.
    Nanos percentile(double share) const;
  };

  Latency(std::string types, Filter filter, std::string field);

  // As a consumer::ChunkVisitor.
  Result<consumer::Merge> read(const consumer::Chunk& chunk) { return reader_.read(chunk); }
  // Those that took the most time come first.
  std::vector<Group> finish();

  const SpanReader& reader() const { return reader_; }
  const std::string& field() const { return field_; }

 private:
  struct Finished {
    Nanos start;
    Nanos duration;
    uint32_t type;
    std::string name;
  };

  std::string describe(const consumer::Datum& event) const;
  void add(const Span& span);

  const std::string field_;
  std::map<std::pair<uint32_t, std::string>, Group> groups_;
  // For each thread, its latest spans that none has enclosed so far.
  std::vector<std::vector<Finished>> finished_;
  SpanReader reader_;
};

}  // namespace nfr::analysis
