#pragma once

#include "jfr/periodic/periodic_events.hpp"
#include "jfr/recorder/hook_options.hpp"
#include "jfr/recorder/recording.hpp"
#include "jfr/service/loop.hpp"
#include "jfr/service/scope_opening.hpp"
#include "jfr/sources/counter_source.hpp"
#include "jfr/sources/events/event_collector.hpp"
#include "jfr/sources/source.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::jfr {

// What the running recordings ask for together. It holds for whole chunks.
struct RecordingPlan {
  // Empty when none is running. Nothing is written or sampled then.
  std::vector<Recording> recordings;
  size_t stack_depth = 0;
  uint64_t max_chunk_size = 0;
  Nanos max_chunk_age = kForever;
  uint64_t debug_memory = UINT64_MAX;
};

// What has been recorded so far, and what has not.
struct RecordingTotals : SampleTotals {
  LossCounts lost;
  uint64_t application_events = 0;
  std::vector<SourceKind> covering_sources;
};

// Joins the sources and the periodic events to a store, and rotates the chunks.
class FlightRecorder final : public LoopWork {
 public:
  // Debug files are looked for in `debug_directories`, then in the system's.
  FlightRecorder(ChunkStore& store, const std::vector<std::string>& debug_directories,
                 Clock& clock = system_clock());
  FlightRecorder(const FlightRecorder&) = delete;
  ~FlightRecorder() override;

  // Fails if the port does. Nothing has been written then.
  Status initialize();
  // A root that `was_running` counts from now on, and any other from its start.
  void attach(ProcessId root, ProgramStart program, ChosenSource source, bool was_running);
  // In its place, for a scope without a root.
  void attach(OpenedScope many);

  // Why the program has no hooks; empty if it has them. Recordings that need them then say so.
  void set_hook_obstacle(std::string obstacle) { hook_obstacle_ = std::move(obstacle); }
  const std::string& hook_obstacle() const { return hook_obstacle_; }

  // Lets the processes go. Nothing may follow.
  void detach();
  // Between two chunks.
  void prepare_for_fork();

  // Ends the open chunk, if there is one, with all that has been captured so far.
  void end_chunk(bool is_last = false);
  // No chunk may be open.
  void begin_chunk(RecordingPlan plan);
  // Stores what has been written. On failure that is lost, and counted in the next chunk.
  Status flush();
  // Stores a chunk that has just begun. If that fails it is as if it never had, and nothing is lost.
  Status confirm_chunk();

  // For when memory is short. It lets go of something and returns true, or has nothing left.
  void set_history_dropper(std::function<bool()> drop) { drop_history_ = std::move(drop); }

  void add_waits(os::WaitSet& waits) const override;
  void step(const os::WaitSet& waits) override;

  // The root has ended, or is about to. Its parent's `reap` frees it and says what it used.
  // Returns the end in words.
  std::string on_root_end(const os::ProgramEnd& end, const std::function<ResourceUsage()>& reap = nullptr);
  // Lets a root go that has announced its exit and waits.
  void release_root();

  template <typename Event>
  void write(const Event& event) {
    writer_.write(clock_.now(), event);
  }
  void write_loss(uint64_t bytes, std::string_view reason) {
    pipeline_.losses.write_loss(clock_.now(), {bytes}, reason);
  }
  void write_problem(std::string problem) {
    pipeline_.losses.write_problem(clock_.now(), std::move(problem));
  }

  ChunkWriter& writer() { return writer_; }
  ProcessTable& processes() { return pipeline_.processes; }
  Scope& scope() { return pipeline_.scope; }
  const Scope& scope() const { return pipeline_.scope; }
  ResourceAccount& resources() { return pipeline_.resources; }
  EventCollector& events() { return events_; }
  CounterSource& counters() { return counters_; }
  Nanos since_epoch(Nanos time) const { return writer_.since_epoch(time); }

  RecordingTotals totals() const;
  SourceKind source_kind() const { return source_kind_; }
  // Once it is detached.
  bool source_entered_root() const { return source_entered_root_; }
  const std::vector<std::string>& source_problems() const { return pipeline_.losses.problems(); }
  // The latest failure to store events. The recorder goes on, and counts what it loses.
  const std::optional<Error>& store_error() const { return store_error_; }

 private:
  void attach_sources(ChosenSource source, bool was_running);
  void collect(const os::WaitSet* waits);
  void collect_from_sources(const os::WaitSet* waits);
  void write_what_is_due();
  template <typename Work>
  void unless_memory_runs_out(Work work);
  void make_room();
  void stop_sampling();
  void count_loss_of_last_flush();
  void end_process(ProcessId process);
  void drop_sources();
  void release_caches();
  void rotate_chunk();
  void open_chunk(Nanos now);
  void close_chunk(Nanos now, Nanos patience, bool is_last);
  void write_plan(Nanos now);
  void write_lack_of_hooks(Nanos now);
  void notice_clock_step();
  void notice_lost_names();
  void notice_shortages();
  Status store(Nanos now, bool is_last);

  Clock& clock_;
  RecordingPlan plan_;
  bool chunk_is_open_ = false;
  Nanos flush_interval_ = kSecond;
  // Everything is off while no chunk is open.
  Settings settings_ = Settings::off();
  CPUInformationInterface information_;
  ChunkWriter writer_;
  Pipeline pipeline_;
  PeriodicEvents periodic_;

  EventCollector events_{writer_, settings_};
  std::unique_ptr<SampleSource> sampler_;
  std::unique_ptr<Source> wall_;
  CounterSource counters_;
  // Those four, in the order in which they are collected. Empty once sampling has stopped.
  std::vector<Source*> sources_;
  SourceKind source_kind_ = SourceKind::kAutomatic;
  std::string source_reason_;
  bool source_entered_root_ = false;
  std::string hook_obstacle_ = usual_hook_obstacle();

  // No recording has been running, so the rates and the unsampled time start afresh.
  bool paused_ = false;
  bool told_of_lost_lines_ = false;
  bool told_of_dropped_names_ = false;
  // Once memory has been short, chunks stay below this size and have no lines.
  std::optional<uint64_t> chunk_size_that_fits_;
  bool has_stopped_sampling_ = false;
  bool told_of_stop_ = false;
  std::function<bool()> drop_history_;
  Nanos last_trim_ = 0;
  Nanos last_flush_ = 0;
  // How far the system's clock is ahead of the recording's, as the open chunk has it.
  Nanos clock_offset_ = 0;
  LossCounts unstored_;
  std::string why_unstored_;
  std::optional<Error> store_error_;
};

}  // namespace nfr::jfr
