#pragma once

#include <list>

#include "analysis/idle_threads.hpp"
#include "report/page/event_history.hpp"
#include "report/page/page.hpp"

namespace nfr::report {

// One page on a whole recording: what it is, what was found, and its samples over time.
class Report {
 public:
  // The page offers each measure that has samples. It opens on the one that is asked for, or in place of the
  // default on the one that matters.
  explicit Report(const analysis::ProfileRequest& request);

  // As a consumer::ChunkVisitor.
  Result<consumer::Merge> read(const consumer::Chunk& chunk);
  // Of the measure that was asked for. Whoever reads the chunks finishes it.
  analysis::CallProfile& calls() { return profiles_.front(); }
  // Call it once. Without a title, the program's name serves, or else `input`.
  std::string html(const std::string& title, const std::string& input, const PageOrigin& origin = {});
  // After that, the one on which the page opens.
  const analysis::Profile& profile() const { return opening_->profile; }

 private:
  // Null if the filters rule it out.
  analysis::CallProfile* find(analysis::Measure measure);
  std::vector<Finding> find_all(const PageOrigin& origin, const ThreadSet& idle);
  void choose_opening(std::span<const Finding> findings);
  // Gives what the opening profile lacks on the page.
  std::string write_data(const PageOrigin& origin, const ThreadSet& idle, Json& json);

  std::list<analysis::CallProfile> profiles_;
  const analysis::CallProfile* opening_ = nullptr;
  analysis::RecordingInfo about_;
  EventHistory events_;
  analysis::Locks locks_;
  analysis::SlowIo io_;
  analysis::IdleThreads idle_;
};

}  // namespace nfr::report
