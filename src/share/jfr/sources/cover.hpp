#pragma once

#include <functional>

#include "jfr/process/descendant_search.hpp"
#include "jfr/sources/sample_balance.hpp"
#include "jfr/sources/source.hpp"

namespace nfr::jfr {

// The sources that may cover for the agent, in the order in which they are tried.
struct CoverPolicy {
  std::vector<SourceKind> sources;
  // For a target without a root.
  std::function<Result<std::unique_ptr<SampleSource>>(SourceKind, const SourceTarget&)> open;
};

// Gives a process to another source when the agent's samples of it stay away, whatever the cause. It also
// finds the descendants that no agent reports. Where no source may cover, they at least enter the table, so
// that their time is shown as unsampled.
class Cover {
 public:
  explicit Cover(CoverPolicy policy) : policy_(std::move(policy)) {}

  void set_interval(Nanos interval, Pipeline& pipeline);
  void prepare_for_fork(Pipeline& pipeline);
  void add_waits(os::WaitSet& waits) const;
  // A program without an agent may be about to start, so it looks often for a while.
  void be_alert();
  void search_at_next_look() { next_search_ = 0; }
  // Whether it could have a process sampled that has no agent.
  bool is_able();

  // A round of the agent source has these three steps. The agent's rings are drained before the last.
  void read_cpu_times(Pipeline& pipeline, bool urgent);
  void collect(Pipeline& pipeline, bool urgent);
  void judge(Pipeline& pipeline);

  void release(ProcessId process, Pipeline& pipeline);

 private:
  struct Watched {
    Nanos cpu = 0;
    SampleBalance balance;
    // When the balance began. The agent may have reported another program since.
    Nanos program_started = 0;
    // The program that was last seen there, and the process's CPU time then.
    uint64_t image = 0;
    Nanos cpu_at_image = 0;
    bool has_checked_image = false;
    // Nothing can sample that program.
    bool is_given_up = false;
  };

  struct OpenSource {
    std::unique_ptr<SampleSource> source;
    Nanos last_needed = 0;
  };

  std::optional<std::string> why_to_cover(ProcessId id, Watched& watched, Pipeline& pipeline) const;
  void cover(ProcessId id, Watched& watched, std::string cause, Pipeline& pipeline);
  Status hand_over(RecordedProcess& process, SourceKind kind, Pipeline& pipeline);
  void close_idle_sources(const ProcessTable& processes, Nanos now);

  CoverPolicy policy_;
  std::map<SourceKind, OpenSource> open_;
  DescendantSearch search_;
  // Also those that are not in the table.
  std::map<ProcessId, Watched> watched_;
  // Those that have run, as of read_cpu_times().
  std::vector<ProcessId> active_;
  Nanos interval_ = 0;
  Nanos alerted_ = 0;
  Nanos next_look_ = 0;
  Nanos next_search_ = 0;
  bool has_any_run_ = true;
  std::optional<bool> has_permitted_source_;
};

}  // namespace nfr::jfr
