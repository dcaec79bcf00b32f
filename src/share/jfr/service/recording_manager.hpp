#pragma once

#include "jfr/recorder/recording_control.hpp"
#include "jfr/service/console.hpp"
#include "jfr/service/flight_recorder.hpp"
#include "jfr/service/loop.hpp"
#include "jfr/service/outlets/outlet_set.hpp"
#include "jfr/service/trigger.hpp"

namespace nfr::jfr {

// The recordings of one process tree, through their delays, limits, triggers and dumps. They share the chunks
// of one recorder, which begins a new chunk whenever one of them starts, stops or is dumped.
class RecordingManager final : public RecordingControl, public LoopWork {
 public:
  RecordingManager(std::string working_directory, Console& console, Clock& clock);

  FlightRecorder& recorder() { return recorder_; }

  const std::list<Recording>& recordings() const override { return recordings_; }
  Result<const Recording*> start(RecordingOptions options) override;
  void stop(const Recording& recording) override;
  void close(const Recording& recording) override;
  Chunks snapshot(const Recording* recording, std::string_view reason) override;
  std::string describe_outlets(const Recording& recording) const override {
    return outlets_.describe(recording);
  }
  RecorderAbilities abilities() const override;
  const RecorderConfiguration& configuration() const override { return configuration_; }
  Status configure(RecorderConfiguration configuration) override;
  const std::string& repository_directory() const override { return repository_.directory(); }
  const std::string& working_directory() const override { return working_directory_; }
  std::string resolve(const std::string& filename, const Recording* recording) const override;
  Nanos now_since_epoch() const override { return recorder_.since_epoch(clock_.now()); }

  void expect_no_standard_output() { has_standard_output_ = false; }
  // Where a repository would be made.
  std::string repository_parent(const RecorderConfiguration& configuration) const;

  void add_waits(os::WaitSet& waits) const override;
  void step(const os::WaitSet& waits) override;
  // Ends the chunk, lets `change` alter the recordings, and goes on with those that are running then.
  void between_chunks(const std::function<void()>& change);

  // Between two chunks.
  void prepare_for_fork();

  // Writes the recordings that asked to be dumped on exit, or all if the end was not an orderly one. Unless
  // it is the last, they go on afterwards. False if one could not be written; its chunks are kept then.
  bool dump_on_exit(std::string_view reason, bool orderly, bool is_last);
  // In place of a last dump that has failed: says how to save what the repository has, and preserves it.
  void keep_repository();
  // Pushes what is left, and removes the repository, unless it is to be preserved. Nothing may follow.
  void finish();

 private:
  Recording& find(const Recording& recording);
  void begin_chunk();
  RecordingPlan plan() const;
  Status open_repository(const RecorderConfiguration& configuration);
  Status prepare(const Recording& recording);
  OutletHost outlet_host();
  void keep(const std::shared_ptr<const StoredChunk>& chunk);
  bool drop_oldest_chunk(bool on_disk);
  void count_deleted_chunks();
  void tell_of_trouble();
  void attend(Recording& recording, Nanos now);
  void check_trigger(Recording& recording, Nanos now);
  bool dump_unasked(const Chunks& chunks, const std::string& path, std::string_view why);

  std::string working_directory_;
  Console& console_;
  Clock& clock_;
  RecorderConfiguration configuration_;
  Repository repository_;
  FlightRecorder recorder_;
  std::list<Recording> recordings_;
  OutletSet outlets_;
  // By recording id.
  std::map<int64_t, Trigger> triggers_;
  int64_t last_id_ = 0;
  bool has_standard_output_ = true;
  bool told_of_store_error_ = false;
  size_t problems_told_ = 0;
  // Why history has been given up, while the recording does not say so yet.
  std::string_view history_lost_because_;
  // The start of the newest chunk that has been counted as deleted.
  Nanos deletions_counted_until_ = 0;
};

}  // namespace nfr::jfr
