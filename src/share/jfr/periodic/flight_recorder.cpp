#include "jfr/periodic/flight_recorder.hpp"

#include "jfr/metadata/types.hpp"

namespace nfr::jfr {
namespace {

constexpr uint64_t kMostUnflushedBytes = kMegabyte;
// Reading the names again costs far more than a chunk does.
constexpr Nanos kNamesLifetime = 10 * kMinute;

std::vector<std::string> with_system_directory(std::vector<std::string> directories) {
  directories.emplace_back("/usr/lib/debug");
  return directories;
}

int64_t millis(Nanos time) { return time == kForever ? kForever : time / kMillisecond; }

}  // namespace

FlightRecorder::FlightRecorder(ChunkStore& store, std::vector<std::string> debug_directories)
    : writer_(store, settings_),
      modules_(with_system_directory(std::move(debug_directories))),
      tree_(writer_, settings_, counters_),
      samples_(writer_, settings_, tree_),
      periodic_(writer_, settings_, tree_, information_, counters_) {}

Status FlightRecorder::initialize() {
  if (!information_.initialize()) return Error{"the port cannot initialize its CPU information"};
  if (!counters_.initialize()) return Error{"the port cannot initialize its CPU counters"};
  return {};
}

void FlightRecorder::attach(ProcessId root, ProgramStart program, std::unique_ptr<SampleSource> source,
                            std::string source_reason) {
  source_ = std::move(source);
  source_reason_ = std::move(source_reason);
  first_root_ = root;
  tree_.add_root(root, std::move(program));
  last_trim_ = os::monotonic_time();
  periodic_.attach(last_trim_);
}

void FlightRecorder::add_waits(os::WaitSet& waits) const {
  source_->add_waits(waits);
  for (const auto& [id, process] : tree_.processes()) {
    if (process.exit_watch) waits.add(process.exit_watch->handle());
  }
  if (!chunk_is_open_) return;
  waits.wake_by(periodic_.next_due());
  waits.wake_by(last_flush_ + flush_interval_);
}

// The exits are noted first: whatever such a process sent, it sent before the source looks.
void FlightRecorder::collect(const os::WaitSet* waits) {
  std::vector<ProcessId> ended;
  for (const auto& [id, process] : tree_.processes()) {
    const os::ExitWatch* watch = process.exit_watch.get();
    if (watch != nullptr && (waits == nullptr || waits->is_ready(watch->handle())) && watch->has_exited()) {
      ended.push_back(id);
    }
  }
  source_->collect(sink());
  for (const ProcessId id : ended) {
    source_->release(id, sink());
    tree_.end_process(id, os::monotonic_time());
  }
}

void FlightRecorder::step(const os::WaitSet& waits) {
  collect(&waits);
  if (!chunk_is_open_) return;
  const Nanos now = os::monotonic_time();
  periodic_.write_due(now);
  if (writer_.chunk_size() >= plan_.max_chunk_size || now - writer_.chunk_start() >= plan_.max_chunk_age) {
    close_chunk(now, false);
    open_chunk(now);
  } else if (now >= last_flush_ + flush_interval_ || writer_.unflushed().bytes >= kMostUnflushedBytes) {
    static_cast<void>(flush());
  }
}

std::string FlightRecorder::on_root_end(const os::ProgramEnd& end,
                                        const std::function<ResourceUsage()>& reap) {
  collect(nullptr);
  if (reap) {
    release_root();
    tree_.set_root_usage(reap());
  }
  // A daemon's parent exits at once, often before the child has been heard from.
  while (tree_.running_count() == 0 && os::monotonic_time() < tree_.child_expected_until()) {
    os::WaitSet waits;
    source_->add_waits(waits);
    waits.wake_by(tree_.child_expected_until());
    waits.wait();
    collect(nullptr);
  }
  std::string how = describe(end, periodic_.has_new_memory_kill());
  const auto [thread, stack] =
      end.signal ? samples_.root_crash(*end.signal) : std::pair(PoolKey::null, PoolKey::null);
  write(events::Shutdown{thread, stack, how});
  return how;
}

void FlightRecorder::release_root() {
  if (!tree_.has_root()) return;
  source_->release(tree_.root(), sink());
  tree_.end_process(tree_.root(), os::monotonic_time());
}

void FlightRecorder::begin_chunk(RecordingPlan plan) {
  plan_ = std::move(plan);
  flush_interval_ = kHour;
  for (const Recording& recording : plan_.recordings) {
    settings_.merge(recording.options.settings);
    flush_interval_ = std::min(flush_interval_, recording.options.flush_interval);
  }
  source_->set_interval(settings_.sampling_interval());
  if (plan_.recordings.empty()) {
    paused_ = true;
    return;
  }
  samples_.set_stack_depth(plan_.stack_depth);
  const Nanos now = os::monotonic_time();
  if (std::exchange(paused_, false)) {
    periodic_.resume(now);
    samples_.skip_unsampled(tree_.read_cpu_times().total());
  }
  open_chunk(now);
}

void FlightRecorder::end_chunk(bool is_last) {
  collect(nullptr);
  if (chunk_is_open_) close_chunk(os::monotonic_time(), is_last);
  settings_ = Settings::off();
}

void FlightRecorder::open_chunk(Nanos now) {
  if (now - last_trim_ > kNamesLifetime) {
    modules_.trim();
    last_trim_ = now;
  }
  writer_.begin_chunk(now);
  chunk_is_open_ = true;
  last_flush_ = now;
  write_plan(now);
  if (unstored_.bytes > 0)
    samples_.write_loss(now, unstored_, "events could not be stored: " + store_error_->message);
  periodic_.on_chunk_begin(now);
}

void FlightRecorder::write_plan(Nanos now) {
  for (const Recording& recording : plan_.recordings) {
    const RecordingOptions& options = recording.options;
    writer_.write(
        now, events::ActiveRecording{recording.id, options.name, recording.destination, options.disk,
                                     millis(options.max_age), millis(options.flush_interval),
                                     static_cast<int64_t>(options.max_size),
                                     millis(writer_.since_epoch(recording.start)), millis(options.duration)});
  }
  for (const TypeDescriptor& type : known_types()) {
    if (type.kind != TypeDescriptor::Kind::event) continue;
    const EventSetting& setting = settings_[type.id];
    const auto id = static_cast<int64_t>(type.id);
    writer_.write(now, events::ActiveSetting{id, "enabled", setting.enabled ? "true" : "false"});
    if (const std::string period = setting.period_text(); !period.empty()) {
      writer_.write(now, events::ActiveSetting{id, "period", period});
    }
  }
  writer_.write(now, events::SampleSource{source_->name(), source_reason_});
}

void FlightRecorder::close_chunk(Nanos now, bool is_last) {
  periodic_.on_chunk_end(now);
  samples_.write_unsampled(now, tree_.read_cpu_times().total());
  static_cast<void>(store(now, is_last));
  if (const Status closed = writer_.end_chunk(); !closed && !store_error_) store_error_ = closed.error();
  chunk_is_open_ = false;
}

Status FlightRecorder::flush() {
  if (!chunk_is_open_) return {};
  const Nanos now = os::monotonic_time();
  Status stored = store(now, false);
  if (!stored) {
    static_cast<void>(writer_.end_chunk());
    open_chunk(now);
  }
  return stored;
}

Status FlightRecorder::confirm_chunk() {
  Status stored = writer_.flush(os::monotonic_time(), false);
  if (stored) {
    unstored_ = {};
    return stored;
  }
  samples_.take_back(0, unstored_);
  static_cast<void>(writer_.end_chunk());
  chunk_is_open_ = false;
  settings_ = Settings::off();
  return stored;
}

Status FlightRecorder::store(Nanos now, bool is_last) {
  last_flush_ = now;
  const ChunkWriter::Unflushed unflushed = writer_.unflushed();
  Status stored = writer_.flush(now, is_last);
  if (stored) {
    unstored_ = {};
    return stored;
  }
  store_error_ = stored.error();
  // The event that told of the earlier losses has gone with these.
  samples_.take_back(unflushed.samples, unstored_);
  unstored_ = {unstored_.bytes + unflushed.bytes, unstored_.samples + unflushed.samples};
  return stored;
}

}  // namespace nfr::jfr
