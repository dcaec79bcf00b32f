#include "jfr/periodic/flight_recorder.hpp"

#include "jfr/metadata/types.hpp"
#include "runtime/clock.hpp"

namespace nfr::jfr {
namespace {

constexpr uint64_t kMostUnflushedBytes = kMegabyte;

}  // namespace

FlightRecorder::FlightRecorder(ChunkStore& store, RecorderOptions options, const Settings& settings)
    : options_(std::move(options)),
      settings_(settings),
      writer_(store, settings_),
      modules_(options_.debug_directories),
      tree_(writer_, settings_, counters_),
      samples_(writer_, settings_, tree_, options_.stack_depth),
      periodic_(writer_, settings_, tree_, information_, counters_) {}

Status FlightRecorder::initialize() {
  if (!information_.initialize()) return Error{"the port cannot initialize its CPU information"};
  if (!counters_.initialize()) return Error{"the port cannot initialize its CPU counters"};
  started_ = os::monotonic_time();
  return {};
}

void FlightRecorder::start(ProcessId root, ProgramStart program, std::unique_ptr<SampleSource> source,
                           std::string source_reason, RecordingInfo recording) {
  source_ = std::move(source);
  source_reason_ = std::move(source_reason);
  recording_ = std::move(recording);
  source_->set_interval(settings_.sampling_interval());
  tree_.add_root(root, std::move(program));
  periodic_.start(started_);
  begin_chunk(started_);
}

void FlightRecorder::add_waits(os::WaitSet& waits) const {
  source_->add_waits(waits);
  for (const auto& [id, process] : tree_.processes()) {
    if (process.exit_watch) waits.add(process.exit_watch->handle());
  }
  waits.wake_by(periodic_.next_due());
  waits.wake_by(last_flush_ + options_.flush_interval);
}

// The exits are noted first: whatever such a process sent, it sent before the source looks.
void FlightRecorder::collect(const os::WaitSet* waits) {
  std::vector<ProcessId> ended;
  for (const auto& [id, process] : tree_.processes()) {
    const os::ExitWatch* watch = process.exit_watch.get();
    if (watch != nullptr && (waits == nullptr || waits->is_ready(watch->handle())) && watch->has_exited())
      ended.push_back(id);
  }
  source_->collect(sink());
  for (const ProcessId id : ended) {
    source_->release(id, sink());
    tree_.end_process(id, os::monotonic_time());
  }
}

void FlightRecorder::step(const os::WaitSet& waits) {
  collect(&waits);
  const Nanos now = os::monotonic_time();
  periodic_.write_due(now);
  if (writer_.chunk_size() >= options_.max_chunk_size) {
    end_chunk(now, false);
    modules_.trim();
    begin_chunk(now);
  } else if (now >= last_flush_ + options_.flush_interval ||
             writer_.unflushed().bytes >= kMostUnflushedBytes) {
    if (flush(now, false)) return;
    static_cast<void>(writer_.end_chunk());
    begin_chunk(now);
  }
}

void FlightRecorder::on_root_end(std::string_view how, const std::function<ResourceUsage()>& reap) {
  collect(nullptr);
  const Nanos now = os::monotonic_time();
  source_->release(tree_.root(), sink());
  tree_.end_process(tree_.root(), now);
  tree_.set_root_usage(reap());
  writer_.write(now, events::Shutdown{.reason = how});
}

void FlightRecorder::stop() {
  collect(nullptr);
  entered_root_ = source_->has_entered_root();
  end_chunk(os::monotonic_time(), true);
  source_.reset();
}

void FlightRecorder::begin_chunk(Nanos now) {
  writer_.begin_chunk(now);
  last_flush_ = now;
  const bool bounded = recording_.duration != kForever;
  writer_.write(now, events::ActiveRecording{
                         .id = recording_.id,
                         .name = recording_.name,
                         .destination = recording_.destination,
                         .disk = true,
                         .max_age = kForever,
                         .flush_interval = options_.flush_interval / kMillisecond,
                         .recording_start = writer_.since_epoch(started_) / kMillisecond,
                         .recording_duration = bounded ? recording_.duration / kMillisecond : kForever});
  write_settings(now);
  writer_.write(now, events::SampleSource{source_->name(), source_reason_});
  if (unstored_.bytes > 0)
    samples_.write_loss(now, unstored_, "events could not be stored: " + store_error_->message);
  periodic_.on_chunk_begin(now);
}

void FlightRecorder::write_settings(Nanos now) {
  for (const TypeDescriptor& type : known_types()) {
    if (type.kind != TypeDescriptor::Kind::event) continue;
    const EventSetting& setting = settings_[type.id];
    const auto id = static_cast<int64_t>(type.id);
    writer_.write(now, events::ActiveSetting{id, "enabled", setting.enabled ? "true" : "false"});
    if (const std::string period = setting.period_text(); !period.empty()) {
      writer_.write(now, events::ActiveSetting{id, "period", period});
    }
  }
}

void FlightRecorder::end_chunk(Nanos now, bool is_last) {
  periodic_.on_chunk_end(now);
  samples_.write_unsampled(now, tree_.read_cpu_times().total());
  flush(now, is_last);
  if (const Status closed = writer_.end_chunk(); !closed && !store_error_) store_error_ = closed.error();
}

bool FlightRecorder::flush(Nanos now, bool is_last) {
  last_flush_ = now;
  const ChunkWriter::Unflushed unflushed = writer_.unflushed();
  const Status stored = writer_.flush(now, is_last);
  if (stored) {
    unstored_ = {};
    return true;
  }
  if (!store_error_) store_error_ = stored.error();
  // The event that told of the earlier losses has gone with these.
  samples_.take_back(unflushed.samples, unstored_);
  unstored_ = {unstored_.bytes + unflushed.bytes, unstored_.samples + unflushed.samples};
  return false;
}

}  // namespace nfr::jfr
