#pragma once

#include "jfr/process/member_search.hpp"
#include "jfr/process/placement_finder.hpp"
#include "jfr/process/process_follower.hpp"
#include "jfr/sources/source.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/thread_probe.hpp"
#include "watch/observation.hpp"
#include "watch/queue_delay.hpp"

namespace nfr::watch {

// A source that takes no stacks, but looks often at the state of every thread. It needs no privilege.
class StateSampler final : public jfr::SampleSource {
 public:
  // `whole` is what the request has opened.
  StateSampler(const jfr::ScopeRequest& scope, std::shared_ptr<os::ProcessSet> whole, Nanos period)
      : search_(scope, std::move(whole)), period_(period) {}

  jfr::SourceKind kind() const override { return jfr::SourceKind::kProc; }
  void attach(jfr::Pipeline& pipeline) override;
  void set_interval(Nanos, jfr::Pipeline&) override {}
  void add_waits(os::WaitSet& waits) const override { waits.wake_by(next_look_); }
  void collect(jfr::Pipeline& pipeline, bool urgent) override;
  void release(ProcessId process, jfr::Pipeline& pipeline) override;

  // The processes and threads since the last call.
  Observation take();

 private:
  struct ThreadProbe {
    std::unique_ptr<os::ThreadProbe> probe;
    os::ThreadActivity activity;
    os::ThreadState state = os::ThreadState::kRunning;
    std::string channel;
    QueueDelay delay;
  };
  struct ProcessProbe {
    std::map<ThreadId, ThreadProbe> threads;
    uint64_t thread_changes = UINT64_MAX;
    Nanos cpu = 0;
    std::shared_ptr<const Placement> placement;
    Nanos next_resident = 0;
    Nanos next_look_at_sleepers = 0;
  };

  void add_members(jfr::Pipeline& pipeline);
  void look(jfr::ProcessTable& table);
  void look_at(const jfr::RecordedProcess& process, Nanos now, Nanos elapsed);
  void follow_threads(const jfr::RecordedProcess& process, ProcessProbe& probes);

  jfr::MemberSearch search_;
  jfr::PlacementFinder placements_;
  const Nanos period_;
  jfr::ProcessFollower follower_{jfr::SourceTarget::kMany, false};
  std::map<ProcessId, ProcessProbe> probes_;
  Observation seen_;
  Nanos last_poll_ = 0;
  Nanos next_look_ = 0;
  Nanos next_following_ = 0;
};

}  // namespace nfr::watch
