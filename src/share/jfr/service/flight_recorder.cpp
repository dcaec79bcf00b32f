#include "jfr/service/flight_recorder.hpp"

#include "jfr/metadata/types.hpp"
#include "jfr/sources/stopped_source.hpp"
#include "jfr/sources/wall_sampler.hpp"
#include "runtime/memory_reserve.hpp"
#include "runtime/process/access.hpp"
#include "runtime/shortage.hpp"
#include "utilities/calendar.hpp"
#include "utilities/log.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

// A flush makes copies, which must fit in the reserve.
constexpr uint64_t kFlushesInReserve = 4;
// Each chunk repeats the metadata and its constants.
constexpr uint64_t kSmallestUsefulChunk = 128 * kKilobyte;
// A flush may come this fraction of its interval early, which saves it a wake-up of its own.
constexpr int kEarlyFlushes = 50;
// Reading the names again costs far more than a chunk does.
constexpr Nanos kNamesLifetime = 10 * kMinute;

std::vector<std::string> with_system_directory(std::vector<std::string> directories) {
  directories.emplace_back(kSystemDebugDirectory);
  return directories;
}

int64_t millis(Nanos time) { return time == kForever ? kForever : time / kMillisecond; }

}  // namespace

FlightRecorder::FlightRecorder(ChunkStore& store, std::vector<std::string> debug_directories, Clock& clock)
    : clock_(clock),
      writer_(store, settings_, clock),
      modules_(with_system_directory(std::move(debug_directories))),
      tree_(writer_, settings_, counters_),
      samples_(writer_, settings_, tree_),
      periodic_(writer_, settings_, tree_, information_, counters_) {
  os::hold_memory_reserve();
}

FlightRecorder::~FlightRecorder() = default;

Status FlightRecorder::initialize() {
  if (!information_.initialize()) return Error{"the port cannot initialize its CPU information"};
  if (!counters_.initialize()) return Error{"the port cannot initialize its CPU counters"};
  return {};
}

void FlightRecorder::attach(ProcessId root, ProgramStart program, ChosenSource source, bool was_running) {
  NFR_ASSERT(source_ == nullptr);
  source_ = std::move(source.source);
  source_name_ = source_->name();
  source_reason_ = std::move(source.reason);
  first_root_ = root;
  log_debug("recording process {} with the {} source: {}", root, source_name_, source_reason_);
  tree_.add_root(root, std::move(program));
  source_->attach(sink());
  if (was_running) tree_.count_cpu_from_now();
  last_trim_ = clock_.now();
  periodic_.attach(last_trim_);
}

void FlightRecorder::detach() {
  source_entered_root_ = source_->has_entered_root();
  source_.reset();
  events_.detach();
}

void FlightRecorder::add_waits(os::WaitSet& waits) const {
  source_->add_waits(waits);
  if (!has_stopped_sampling_) events_.add_waits(waits);
  for (const auto& [id, process] : tree_.processes()) {
    if (process.exit_watch) waits.add(process.exit_watch->handle());
  }
  if (!chunk_is_open_) return;
  waits.wake_by(periodic_.next_due());
  if (wall_ != nullptr) waits.wake_by(wall_->next_due());
  waits.wake_by(last_flush_ + flush_interval_);
}

// A source that was cut off halfway may be left in any state, and no samples are better than wrong ones.
template <typename Work>
void FlightRecorder::unless_memory_runs_out(Work work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    os::note_memory_exhausted();
    stop_sampling();
  }
}

void FlightRecorder::stop_sampling() {
  if (std::exchange(has_stopped_sampling_, true)) return;
  const bool has_entered_root = source_->has_entered_root();
  source_.reset();
  samples_.set_observer(nullptr);
  wall_.reset();
  events_.detach();
  samples_.release_caches();
  modules_.trim();
  source_ = std::make_unique<StoppedSource>(has_entered_root);
  tree_.expect_unsampled_loads();
}

// What can be read again goes first, then the open chunk's constants, then history, and last the samples.
void FlightRecorder::make_room() {
  if (!os::is_memory_short() || has_stopped_sampling_) return;
  if (os::is_memory_exhausted()) return stop_sampling();
  log_debug("memory is short, so names and caches are dropped, and chunks become smaller");
  chunk_size_that_fits_ = std::max(writer_.chunk_size() / 2, kSmallestUsefulChunk);
  modules_.debug_budget().set_limit(0);
  modules_.trim();
  samples_.release_caches();
  if (chunk_is_open_) {
    const Nanos now = clock_.now();
    close_chunk(now, false);
    open_chunk(now);
  }
  while (!os::renew_memory_reserve()) {
    if (!drop_history_ || !drop_history_()) return stop_sampling();
  }
}

void FlightRecorder::collect(const os::WaitSet* waits) {
  unless_memory_runs_out([&] {
    if (os::is_memory_exhausted()) stop_sampling();
    collect_from_sources(waits);
    make_room();
  });
}

// The exits are noted first: whatever such a process sent, it sent before the source looks.
void FlightRecorder::collect_from_sources(const os::WaitSet* waits) {
  std::vector<std::pair<ProcessId, uint64_t>> ended;
  for (const auto& [id, process] : tree_.processes()) {
    const os::ExitWatch* watch = process.exit_watch.get();
    if (watch != nullptr && (waits == nullptr || waits->is_ready(watch->handle())) && watch->has_exited()) {
      ended.emplace_back(id, process.order);
    }
  }
  source_->collect(sink(), waits == nullptr);
  if (!has_stopped_sampling_) events_.collect(sink(), waits == nullptr);
  for (const auto& [id, order] : ended) {
    // The source may have found a new process under that id.
    if (const RecordedProcess* process = tree_.find(id); process != nullptr && process->order == order)
      end_process(id);
  }
}

void FlightRecorder::end_process(ProcessId process) {
  source_->release(process, sink());
  const Nanos now = clock_.now();
  if (wall_ != nullptr) wall_->release(process, now);
  tree_.end_process(process, now);
}

void FlightRecorder::step(const os::WaitSet& waits) {
  collect(&waits);
  if (chunk_is_open_) unless_memory_runs_out([&] { write_what_is_due(); });
}

void FlightRecorder::write_what_is_due() {
  const Nanos now = clock_.now();
  notice_clock_step();
  notice_lost_lines();
  notice_shortages();
  periodic_.write_due(now);
  if (wall_ != nullptr && now >= wall_->next_due()) wall_->poll(clock_.now());
  if (writer_.chunk_size() >= std::min(plan_.max_chunk_size, chunk_size_that_fits_.value_or(UINT64_MAX)) ||
      now - writer_.chunk_start() >= plan_.max_chunk_age) {
    close_chunk(now, false);
    open_chunk(now);
  } else if (now >= last_flush_ + flush_interval_ - flush_interval_ / kEarlyFlushes ||
             writer_.unflushed().bytes >= os::memory_reserve_size() / kFlushesInReserve) {
    static_cast<void>(flush());
  }
}

std::string FlightRecorder::on_root_end(const os::ProgramEnd& end,
                                        const std::function<ResourceUsage()>& reap) {
  collect(nullptr);
  // That may have found processes which have ended already.
  if (tree_.running_count() > 1) collect(nullptr);
  if (reap) {
    release_root();
    tree_.set_root_usage(reap());
  }
  // A daemon's parent exits at once, often before the child has been heard from.
  while (tree_.running_count() == 0 && clock_.now() < tree_.child_expected_until()) {
    os::WaitSet waits;
    source_->add_waits(waits);
    waits.wake_by(tree_.child_expected_until());
    clock_.wait(waits);
    collect(nullptr);
  }
  std::string how = describe(end, periodic_.has_new_memory_kill());
  const auto [thread, stack] =
      end.signal ? samples_.root_crash(*end.signal) : std::pair(PoolKey::null, PoolKey::null);
  write(events::Shutdown{thread, stack, how});
  return how;
}

void FlightRecorder::release_root() {
  if (tree_.has_root()) end_process(tree_.root());
}

void FlightRecorder::set_wall_period(Nanos period) {
  if (has_stopped_sampling_ || period == (wall_ != nullptr ? wall_->period() : 0)) return;
  // Such a port cannot tell a thread that waits from one that lacks a processor.
  if (os::inspection_access(std::nullopt).level == os::Access::Level::not_implemented) return;
  samples_.set_observer(nullptr);
  wall_ = period != 0 ? std::make_unique<WallSampler>(writer_, sink(), period) : nullptr;
  samples_.set_observer(wall_.get());
}

void FlightRecorder::begin_chunk(RecordingPlan plan) {
  NFR_ASSERT(source_ != nullptr && !chunk_is_open_);
  plan_ = std::move(plan);
  DebugBudget& budget = modules_.debug_budget();
  // What was read or refused under the old limit is decided anew.
  if (budget.limit() != plan_.debug_memory && last_flush_ != 0) modules_.trim();
  budget.set_limit(chunk_size_that_fits_ ? 0 : plan_.debug_memory);
  flush_interval_ = kHour;
  Settings wanted = Settings::off();
  for (const Recording& recording : plan_.recordings) {
    wanted.merge(recording.options.settings);
    flush_interval_ = std::min(flush_interval_, recording.options.flush_interval);
  }
  // While everything is still off, since no chunk is open for what the source may find.
  unless_memory_runs_out([&] { source_->set_interval(wanted.sampling_interval(), sink()); });
  settings_ = wanted;
  set_wall_period(settings_.wall_period());
  events_.on_new_plan(plan_.recordings);
  log_debug("{} recordings are running, with a sampling interval of {} ns and a wall period of {} ns",
            plan_.recordings.size(), settings_.sampling_interval(), settings_.wall_period());
  if (plan_.recordings.empty()) {
    paused_ = true;
    return;
  }
  samples_.stacks().set_depth(plan_.stack_depth);
  const Nanos now = clock_.now();
  if (std::exchange(paused_, false)) {
    periodic_.resume(now);
    samples_.skip_unsampled(tree_.read_cpu_times().total());
  }
  open_chunk(now);
}

void FlightRecorder::end_chunk(bool is_last) {
  collect(nullptr);
  if (chunk_is_open_) close_chunk(clock_.now(), is_last);
  if (is_last && unstored_.bytes > 0 && !store_error_) count_loss_of_last_flush();
  settings_ = Settings::off();
}

// It has failed for memory. A chunk with nothing but the count needs far less.
void FlightRecorder::count_loss_of_last_flush() {
  stop_sampling();
  open_chunk(clock_.now());
  close_chunk(clock_.now(), true);
  if (unstored_.bytes > 0 && !store_error_) store_error_ = Error{why_unstored_};
}

void FlightRecorder::open_chunk(Nanos now) {
  if (now - last_trim_ > kNamesLifetime) {
    modules_.trim();
    last_trim_ = now;
  }
  writer_.begin_chunk(now);
  chunk_is_open_ = true;
  last_flush_ = now;
  clock_offset_ = 0;
  write_plan(now);
  if (unstored_.bytes > 0)
    samples_.write_loss(now, unstored_, "events could not be stored: " + why_unstored_);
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
  writer_.write(now, events::SampleSource{source_name_, source_reason_});
}

// The recording's times must stay in order, so they keep to the clock as it was.
void FlightRecorder::notice_clock_step() {
  const Nanos before = clock_.now();
  const Nanos offset = clock_.since_epoch() - since_epoch(before);
  const bool was_interrupted = clock_.now() - before > kMillisecond;
  if (was_interrupted || std::abs(offset - clock_offset_) < kSecond) return;
  clock_offset_ = offset;
  const Nanos rounded = (std::abs(offset) + kSecond / 2) / kSecond * kSecond;
  write_problem("the system's clock has jumped, and is now " + exact_duration(rounded) +
                (offset > 0 ? " ahead of" : " behind") + " the recording's times");
}

void FlightRecorder::notice_lost_lines() {
  // Whoever allows none expects no lines.
  if (!modules_.debug_budget().has_refused() || modules_.debug_budget().limit() == 0 ||
      std::exchange(told_of_lost_lines_, true))
    return;
  write_problem("the debug data does not fit in its " + format_size(plan_.debug_memory) +
                " of memory, so some functions have no lines or inlined frames. --debug-memory or "
                "debugmemory= allows more");
}

void FlightRecorder::notice_shortages() {
  const Nanos now = clock_.now();
  for (const std::string& limit : os::take_new_shortages()) {
    samples_.write_shortage(now, "the recorder is short of " + limit +
                                     ", so samples, names or lines may be missing. CPU time without samples "
                                     "is counted as unsampled");
  }
  if (has_stopped_sampling_ && !std::exchange(told_of_stop_, true))
    samples_.write_shortage(now, "the recorder has stopped taking samples and the program's own events");
  samples_.write_dropped(now);
}

void FlightRecorder::close_chunk(Nanos now, bool is_last) {
  NFR_ASSERT(chunk_is_open_);
  unless_memory_runs_out([&] {
    if (wall_ != nullptr) wall_->write(clock_.now(), true);
    notice_clock_step();
    notice_lost_lines();
    periodic_.on_chunk_end(now);
    samples_.instructions().write(now);
  });
  unless_memory_runs_out([&] {
    samples_.write_unsampled(now, tree_.read_cpu_times().total());
    notice_shortages();
  });
  static_cast<void>(store(now, is_last));
  log_debug("chunk {} ends at {} bytes; so far {} samples, {} lost, {} truncated", writer_.chunk_number(),
            writer_.chunk_size(), totals().samples, totals().lost.samples, totals().truncated);
  if (const Status closed = writer_.end_chunk(); !closed && !store_error_) store_error_ = closed.error();
  chunk_is_open_ = false;
}

Status FlightRecorder::flush() {
  if (!chunk_is_open_) return {};
  const Nanos now = clock_.now();
  Status stored = store(now, false);
  if (!stored) {
    // What is held back has the keys of the chunk that is lost.
    set_wall_period(0);
    set_wall_period(settings_.wall_period());
    static_cast<void>(writer_.end_chunk());
    open_chunk(now);
  }
  return stored;
}

Status FlightRecorder::confirm_chunk() {
  Status stored = writer_.flush(clock_.now(), false);
  if (stored) {
    unstored_ = {};
    return stored;
  }
  samples_.take_back(0, 0, unstored_);
  set_wall_period(0);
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
  why_unstored_ = stored.error().message;
  log_debug("{} bytes could not be stored: {}", unflushed.bytes, why_unstored_);
  if (!stored.error().out_of_memory) store_error_ = stored.error();
  // The event that told of the earlier losses has gone with these.
  samples_.take_back(unflushed.samples, unflushed.application_events, unstored_);
  unstored_ = {unstored_.bytes + unflushed.bytes, unstored_.samples + unflushed.samples,
               unstored_.events + unflushed.application_events};
  return stored;
}

}  // namespace nfr::jfr
