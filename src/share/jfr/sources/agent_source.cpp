#include "jfr/sources/agent_source.hpp"

#include "jfr/process/process_follower.hpp"
#include "jfr/sources/agent_connection.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::jfr {
namespace {

// An agent may make no system call when it samples, so it cannot wake the recorder. The recorder comes
// round seldom, and sooner while a ring fills fast.
constexpr Nanos kMinPause = 2 * kMillisecond;
constexpr Nanos kFirstPause = 10 * kMillisecond;
constexpr double kComfortableFullness = 0.05;
// In one round, so that a fork storm cannot starve the rest of the recorder.
constexpr int kMaxAdmissions = 4096;

// Waking costs more than a sample does, so a round is to bring some tens of them for each processor.
Nanos longest_pause(Nanos interval) {
  return std::clamp(interval > 0 ? 25 * interval : kForever, 100 * kMillisecond, 500 * kMillisecond);
}

class AgentSource : public SampleSource {
 public:
  explicit AgentSource(std::unique_ptr<os::AgentListener> listener) : listener_(std::move(listener)) {}

  SourceKind kind() const override { return SourceKind::kAgent; }
  bool has_entered_root() const override { return entered_root_; }

  void set_interval(Nanos interval, Pipeline&) override {
    interval_ = interval;
    pause_ = std::min(pause_, longest_pause(interval));
    for (const auto& [process, connection] : connections_) connection->set_interval(interval);
  }

  void add_waits(os::WaitSet& waits) const override {
    listener_->add_handles(waits);
    waits.wake_by(last_round_ + pause_);
  }

  void collect(Pipeline& pipeline, bool) override {
    for (int admitted = 0; admitted < kMaxAdmissions; admitted++) {
      std::unique_ptr<os::AgentMemory> memory = listener_->accept();
      if (memory == nullptr) break;
      admit(std::move(memory), pipeline);
    }
    for (const ProcessId process : listener_->take_missed_callers()) follow_unsampled(process, pipeline);
    for (const ProcessId process : listener_->take_event_callers()) pipeline.event_callers.push_back(process);
    last_round_ = os::monotonic_time();
    double fullness = 0;
    for (const auto& [process, connection] : connections_) {
      fullness = std::max(fullness, connection->drain(pipeline, RingReader::Writers::kRunning));
    }
    if (fullness > kComfortableFullness) pause_ = std::max(pause_ / 4, kMinPause);
    if (fullness < kComfortableFullness / 2) pause_ = std::min(pause_ * 3 / 2, longest_pause(interval_));
  }

  void release(ProcessId process, Pipeline& pipeline) override {
    const auto found = connections_.find(process);
    if (found == connections_.end()) return;
    found->second->drain(pipeline, RingReader::Writers::kGone);
    connections_.erase(found);
  }

 private:
  // In the table its CPU time counts as unsampled, and the recorder stays for as long as it runs.
  void follow_unsampled(ProcessId process, Pipeline& pipeline) {
    release(process, pipeline);
    entered_root_ = entered_root_ || process == pipeline.scope.root();
    if (Result<ProgramStart> program = describe_program(process))
      pipeline.processes.start_program(process, std::move(*program), os::monotonic_time());
  }

  void admit(std::unique_ptr<os::AgentMemory> memory, Pipeline& pipeline) {
    const ProcessId process = memory->process();
    // A second ring from one process means that it has run another program.
    release(process, pipeline);
    Result<RingReader> ring = RingReader::open(memory->bytes());
    if (!ring) {
      pipeline.losses.write_notice(os::monotonic_time(),
                                   "process " + std::to_string(process) + ": " + ring.error().message);
      return;
    }
    if (!memory->is_whole()) {
      ring->close();
      return follow_unsampled(process, pipeline);
    }
    entered_root_ = entered_root_ || process == pipeline.scope.root();
    auto& connection = connections_[process] = std::make_unique<AgentConnection>(std::move(memory), *ring);
    connection->set_interval(interval_);
    connection->drain(pipeline, RingReader::Writers::kRunning);
  }

  std::unique_ptr<os::AgentListener> listener_;
  std::map<ProcessId, std::unique_ptr<AgentConnection>> connections_;
  Nanos interval_ = 0;
  Nanos last_round_ = 0;
  Nanos pause_ = kFirstPause;
  bool entered_root_ = false;
};

}  // namespace

std::unique_ptr<SampleSource> make_agent_source(std::unique_ptr<os::AgentListener> listener) {
  return std::make_unique<AgentSource>(std::move(listener));
}

}  // namespace nfr::jfr
