#pragma once

#include <list>

#include "analysis/call_profile.hpp"
#include "report/page/event_history.hpp"

namespace nfr::report {

// One page on a whole recording: what it is, what was found, and its samples over time.
class Report {
 public:
  // The page opens with the measure that is asked for, and offers CPU and wall-clock samples if there are
  // any.
  explicit Report(const analysis::ProfileRequest& request);

  // As a consumer::ChunkVisitor.
  Result<consumer::Merge> read(const consumer::Chunk& chunk);
  analysis::CallProfile& calls() { return profiles_.front(); }
  const analysis::Profile& profile() const { return profiles_.front().profile; }
  // Without a title, the program's name serves, or else `input`.
  std::string html(const std::string& title, const std::string& input);

 private:
  std::list<analysis::CallProfile> profiles_;
  analysis::RecordingInfo about_;
  EventHistory events_;
};

}  // namespace nfr::report
