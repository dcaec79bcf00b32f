#include "jfr/sources/agent_source.hpp"

#include "jfr/process/process_follower.hpp"
#include "jfr/sources/agent_connection.hpp"
#include "jfr/sources/child_thinning.hpp"
#include "runtime/machine/clock.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

// An agent may make no system call when it samples, so it cannot wake the recorder. The recorder comes
// round seldom, and sooner while a ring fills fast.
constexpr Nanos kMinPause = 2 * kMillisecond;
constexpr Nanos kFirstPause = 10 * kMillisecond;
constexpr Nanos kPauseBeforeTimers = 25 * kMillisecond;
// So that a chunk has its own snapshot of the heap, and not the next.
constexpr Nanos kPatienceWithHeapNames = 50 * kMillisecond;
constexpr double kComfortableFullness = 0.05;
// In one round, so that a fork storm cannot starve the rest of the recorder.
constexpr int kMaxAdmissions = 4096;

class AgentSource : public SampleSource {
 public:
  AgentSource(std::unique_ptr<os::AgentListener> listener, std::unique_ptr<os::SignalTimers> timers,
              CoverPolicy cover)
      : listener_(std::move(listener)), timers_(std::move(timers)), cover_(std::move(cover)) {}

  AgentSource(const AgentSource&) = delete;
  ~AgentSource() override {
    if (pipeline_ != nullptr) pipeline_->take_event_chain = nullptr;
  }

  SourceKind kind() const override { return SourceKind::kAgent; }
  bool has_entered_root() const override { return entered_root_; }

  void attach(Pipeline& pipeline) override {
    pipeline_ = &pipeline;
    pipeline.take_event_chain = std::bind_front(&AgentSource::take_event_chain, this);
  }

  void configure(const Settings& wanted, Pipeline& pipeline) override {
    hooks_.settings = wanted.hooks();
    const EventSetting& heap = wanted[TypeId::kLiveHeap];
    if (heap_period_ == kForever) heaps_since_ = os::monotonic_time();
    heap_period_ = wanted[TypeId::kObjectAllocationSample].enabled ? heap.period : kForever;
    for (const auto& [process, connection] : connections_) connection->apply_hook_settings();
    SampleSource::configure(wanted, pipeline);
  }

  void finish_chunk(Pipeline& pipeline) override {
    if (!pipeline.settings[TypeId::kObjectAllocationSample].enabled) return;
    write_heaps(pipeline);
    pipeline.stacks.catch_up(kPatienceWithHeapNames);
  }

  void set_interval(Nanos interval, Pipeline& pipeline) override {
    cover_.set_interval(interval, pipeline);
    interval_ = interval;
    pause_ = std::min(pause_, longest_pause());
    for (const auto& [process, connection] : connections_) connection->set_interval(interval);
  }

  void prepare_for_fork(Pipeline& pipeline) override { cover_.prepare_for_fork(pipeline); }

  void add_waits(os::WaitSet& waits) const override {
    cover_.add_waits(waits);
    listener_->add_handles(waits);
    waits.wake_by(last_round_ + pause_);
  }

  void collect(Pipeline& pipeline, bool urgent) override {
    cover_.read_cpu_times(pipeline, urgent);
    for (int admitted = 0; admitted < kMaxAdmissions; admitted++) {
      std::unique_ptr<os::AgentMemory> memory = listener_->accept();
      if (memory == nullptr) break;
      // The caller may be the child of a covered process, and so be covered itself.
      cover_.collect(pipeline, false);
      admit(std::move(memory), pipeline);
    }
    if (listener_->take_wake_up()) cover_.be_alert();
    cover_.collect(pipeline, urgent);
    for (const ProcessId process : listener_->take_missed_callers()) follow_unsampled(process, pipeline);
    for (const ProcessId process : listener_->take_event_callers()) {
      pipeline.event_callers.push_back(process);
      if (connections_.contains(process)) connections_[process]->note_events();
    }
    last_round_ = os::monotonic_time();
    double fullness = 0;
    for (const auto& [process, connection] : connections_) {
      fullness = std::max(fullness, connection->drain(pipeline, RingReader::Writers::kRunning));
    }
    if (last_round_ - last_heaps_ >= heap_interval()) write_heaps(pipeline);
    thinning_.update(pipeline);
    cover_.judge(pipeline);
    if (const RecordedProcess* root = pipeline.processes.find(pipeline.scope.root()))
      entered_root_ = entered_root_ || root->cover;
    if (fullness > kComfortableFullness) pause_ = std::max(pause_ / 4, kMinPause);
    if (fullness < kComfortableFullness / 2) pause_ = std::min(pause_ * 3 / 2, longest_pause());
  }

  void release(ProcessId process, Pipeline& pipeline) override {
    disconnect(process, false, pipeline);
    cover_.release(process, pipeline);
  }

 private:
  // Waking costs more than a sample does, so a round is to bring some tens of them for each processor. The
  // hooks' come in bursts, and a child that was left out may turn out to be long.
  Nanos longest_pause() const {
    constexpr Nanos kLeast = 100 * kMillisecond;
    return hooks_.settings != kHooksOff || thinning_.is_active()
               ? kLeast
               : std::clamp(interval_ > 0 ? 25 * interval_ : kForever, kLeast, 500 * kMillisecond);
  }

  // It may have been sent since the ring was drained.
  std::optional<Chain> take_event_chain(ProcessId process, ThreadId thread, uint64_t end_ticks) {
    const auto found = connections_.find(process);
    if (found == connections_.end()) return std::nullopt;
    if (std::optional<Chain> chain = found->second->take_event_chain(thread, end_ticks)) return chain;
    found->second->drain(*pipeline_, RingReader::Writers::kRunning);
    return found->second->take_event_chain(thread, end_ticks);
  }

  // It starts short, so that a short recording has a curve of its heap too.
  Nanos heap_interval() const {
    if (heap_period_ == kForever) return kForever;
    return std::min(heap_period_, std::max(kSecond, (last_heaps_ - heaps_since_) / 2));
  }

  void write_heaps(Pipeline& pipeline) {
    last_heaps_ = os::monotonic_time();
    for (const auto& [process, connection] : connections_) connection->write_heap(pipeline);
    for (const auto& [id, process] : pipeline.processes.all()) {
      if (process.cover && !connections_.contains(id))
        write_unseen_heap(
            pipeline.writer, process, last_heaps_,
            "the agent is not in " + printable(process.program.name) + ", so its heap cannot be seen");
    }
  }

  void disconnect(ProcessId process, bool has_run_another_program, Pipeline& pipeline) {
    const auto found = connections_.find(process);
    if (found == connections_.end()) return;
    found->second->drain(pipeline, RingReader::Writers::kGone);
    found->second->write_last_heap(pipeline, has_run_another_program);
    thinning_.on_disconnect(process, pipeline);
    connections_.erase(found);
  }

  // In the table its CPU time counts as unsampled, and the recorder stays for as long as it runs.
  void follow_unsampled(ProcessId process, Pipeline& pipeline) {
    disconnect(process, true, pipeline);
    entered_root_ = entered_root_ || process == pipeline.scope.root();
    if (const RecordedProcess* known = pipeline.processes.find(process); known != nullptr && known->cover)
      return;
    if (Result<ProgramStart> program = describe_program(process))
      pipeline.processes.start_program(process, std::move(*program), os::monotonic_time());
  }

  void admit(std::unique_ptr<os::AgentMemory> memory, Pipeline& pipeline) {
    const ProcessId process = memory->process();
    // A second ring from one process means that it has run another program.
    disconnect(process, true, pipeline);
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
    auto& connection = connections_[process] =
        std::make_unique<AgentConnection>(std::move(memory), *ring, timers_.get(), hooks_);
    connection->apply_hook_settings();
    connection->set_interval(interval_);
    connection->drain(pipeline, RingReader::Writers::kRunning);
    // It has said at once that its samples cannot be relied on.
    if (const RecordedProcess* known = pipeline.processes.find(process);
        known && !known->agent_obstacle.empty())
      cover_.be_alert();
    // Its threads are soon to get their timers.
    pause_ = std::min(pause_, kPauseBeforeTimers);
  }

  std::unique_ptr<os::AgentListener> listener_;
  std::unique_ptr<os::SignalTimers> timers_;
  Cover cover_;
  Pipeline* pipeline_ = nullptr;
  HookContext hooks_;
  Nanos heap_period_ = kForever;
  Nanos heaps_since_ = 0;
  Nanos last_heaps_ = os::monotonic_time();
  ChildThinning::Connections connections_;
  ChildThinning thinning_{connections_, cover_};
  Nanos interval_ = 0;
  Nanos last_round_ = 0;
  Nanos pause_ = kFirstPause;
  bool entered_root_ = false;
};

}  // namespace

ChosenSource make_agent_source(std::unique_ptr<os::AgentListener> listener, CoverPolicy cover,
                               std::string reason) {
  Result<std::unique_ptr<os::SignalTimers>> timers = os::open_signal_timers();
  if (!timers) reason += "; " + on_tick_because(timers.error().message);
  return {std::make_unique<AgentSource>(std::move(listener), timers ? std::move(*timers) : nullptr,
                                        std::move(cover)),
          std::move(reason)};
}

}  // namespace nfr::jfr
