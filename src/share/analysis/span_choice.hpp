#pragma once

#include "analysis/spans.hpp"

namespace nfr::analysis {

// Picks some of a type's events, and finds when each thread was in one.
class SpanChoice {
 public:
  struct Condition {
    std::string field;
    // A glob.
    std::string value;
  };

  SpanChoice(const std::string& types, std::vector<Condition> conditions, Nanos least);

  // As a consumer::ChunkVisitor.
  Result<consumer::Merge> read(const consumer::Chunk& chunk);
  // The error names a type or a field that the recording lacks.
  Result<std::shared_ptr<const Stretches>> stretches();
  uint64_t chosen() const { return chosen_; }

 private:
  std::optional<std::string> judge(const consumer::Datum& event) const;

  const std::string types_;
  const std::vector<Condition> conditions_;
  std::set<std::string> field_names_;
  // By the reader's threads.
  std::vector<std::vector<std::pair<Nanos, Nanos>>> times_;
  uint64_t chosen_ = 0;
  SpanReader reader_;
};

}  // namespace nfr::analysis
