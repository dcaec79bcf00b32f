#pragma once

#include <deque>

#include "jfr/service/console.hpp"
#include "jfr/service/flight_recorder.hpp"
#include "report/view/view.hpp"

namespace nfr::watch {

// Samples the processes of a scope, and tells their hottest functions as it goes. It reads its own
// chunks, so its tables are those that `nfr view hot-methods` gives for the recording.
class FunctionWatcher final : private jfr::ChunkStore {
 public:
  // `copy` may be null, and else must outlive it. The options are those of totals().
  static Result<std::unique_ptr<FunctionWatcher>> start(const jfr::ScopeRequest& scope,
                                                        const report::ViewOptions& options,
                                                        jfr::ChunkStore* copy, jfr::Console& console);

  // Samples for that long, or until is_over(). After the last step nothing but the tables may be asked for.
  void step(Nanos duration, bool is_last);
  // No process is left, or the user has asked to stop.
  bool is_over() const { return is_over_; }

  // Of the last few steps.
  std::string recent(size_t rows) const;
  // Of all of them. Ask once.
  std::string totals();
  // The latest failure to write the copy.
  const std::optional<Error>& store_error() const { return recorder_.store_error(); }

 private:
  FunctionWatcher(jfr::ScopeRequest scope, const report::ViewOptions& options, jfr::ChunkStore* copy);
  Status attach(Nanos interval, jfr::Console& console);
  Status append(const ChunkHeader& header, std::string_view records) override;
  Status close_chunk() override;

  const jfr::ScopeRequest scope_;
  const report::ViewOptions options_;
  jfr::ChunkStore* const copy_;
  const std::unique_ptr<report::View> totals_;
  std::string open_chunk_;
  std::deque<std::string> recent_chunks_;
  jfr::RecordingPlan plan_;
  bool is_over_ = false;
  jfr::FlightRecorder recorder_{*this, {}};
};

}  // namespace nfr::watch
