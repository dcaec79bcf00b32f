#pragma once

#include "jfr/periodic/periodic_events.hpp"
#include "jfr/periodic/sampling/sample_source.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {

struct RecorderOptions {
  size_t stack_depth = 1024;
  uint64_t max_chunk_size = 12 * kMegabyte;
  Nanos flush_interval = kSecond;
  std::vector<std::string> debug_directories = {"/usr/lib/debug"};
};

// What an ActiveRecording event says.
struct RecordingInfo {
  int64_t id = 1;
  std::string name;
  std::string destination;
  Nanos duration = kForever;
};

// Joins a sample source and the periodic events to a store, and rotates the chunks. It has no thread: its
// owner calls add_waits(), waits, and calls step().
class FlightRecorder {
 public:
  FlightRecorder(ChunkStore& store, RecorderOptions options, const Settings& settings);

  // Fails if the port does. Nothing has been written then.
  Status initialize();
  void start(ProcessId root, ProgramStart program, std::unique_ptr<SampleSource> source,
             std::string source_reason, RecordingInfo recording);

  void add_waits(os::WaitSet& waits) const;
  void step(const os::WaitSet& waits);

  // The root has ended, but its counters can still be read. `reap` frees it and says what it used.
  void on_root_end(std::string_view how, const std::function<ResourceUsage()>& reap);
  // Ends the last chunk and lets the programs go.
  void stop();

  const SamplingTotals& totals() const { return samples_.totals(); }
  bool source_entered_root() const { return entered_root_; }
  size_t processes_running() const { return tree_.processes().size(); }
  // The first failure to store events. The recorder goes on, and counts what it loses.
  const std::optional<Error>& store_error() const { return store_error_; }

 private:
  SampleSink sink() { return {tree_, samples_, modules_}; }
  void collect(const os::WaitSet* waits);
  void begin_chunk(Nanos now);
  void end_chunk(Nanos now, bool is_last);
  void write_settings(Nanos now);
  bool flush(Nanos now, bool is_last);

  RecorderOptions options_;
  Settings settings_;
  CPUInformationInterface information_;
  CPUPerformanceInterface counters_;
  ChunkWriter writer_;
  ModuleCache modules_;
  ProcessTree tree_;
  SampleWriter samples_;
  PeriodicEvents periodic_;
  std::unique_ptr<SampleSource> source_;
  std::string source_reason_;
  RecordingInfo recording_;

  Nanos started_ = 0;
  Nanos last_flush_ = 0;
  bool entered_root_ = false;
  Losses unstored_;
  std::optional<Error> store_error_;
};

}  // namespace nfr::jfr
