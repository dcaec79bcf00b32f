#pragma once

#include "analysis/stack_store.hpp"

namespace nfr::analysis {

// The recorded reads, writes and syncs, by file or peer and by call.
class SlowIo {
 public:
  struct Row {
    // A path, or HOST:PORT. Empty if it is not known.
    std::string target;
    std::string_view call;
    int64_t bytes = 0;
    // Of a call that spans the edge of a filter, the part that is inside.
    Nanos total = 0;
    // Of the whole calls. Ascending, once ranked.
    std::vector<Nanos> durations;
    SiteTally sites;

    bool is_sync() const { return call.ends_with("sync"); }
  };

  explicit SlowIo(Filter filter) : filter_(std::move(filter)) {}

  // Chunks come in their order.
  Status add(const consumer::Chunk& chunk);

  // Those that took the most time come first.
  std::vector<Row> ranked() const;
  const StackStore& stacks() const { return stacks_; }
  // Quicker calls may be missing.
  Nanos threshold() const { return threshold_; }

 private:
  const Filter filter_;
  StackStore stacks_;
  std::map<std::pair<std::string, std::string_view>, Row> rows_;
  Nanos threshold_ = 0;
};

}  // namespace nfr::analysis
