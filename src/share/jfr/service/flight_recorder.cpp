#include "jfr/service/flight_recorder.hpp"

#include "jfr/metadata/types.hpp"
#include "jfr/process/process_titles.hpp"
#include "jfr/sources/hooks/heap_ledger.hpp"
#include "jfr/sources/wall_sampler.hpp"
#include "runtime/memory_reserve.hpp"
#include "runtime/shortage.hpp"
#include "utilities/calendar.hpp"
#include "utilities/log.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

// A flush makes copies, which must fit in the reserve.
constexpr uint64_t kFlushesInReserve = 4;
// Each chunk repeats the metadata and its constants.
constexpr uint64_t kMinUsefulChunkSize = 128 * kKilobyte;
// A flush may come this fraction of its interval early, which saves it a wake-up of its own.
constexpr int kEarlyFlushes = 50;
// Reading the names again costs far more than a chunk does.
constexpr Nanos kNamesLifetime = 10 * kMinute;
// How long the loop waits for names before it drains the rings again. Most batches take less.
constexpr Nanos kNamingPatience = 5 * kMillisecond;
// Events that wait for the names of generated code are lost with a recorder that is killed.
constexpr Nanos kAwaitingLimit = kMinute;

int64_t millis(Nanos time) { return time == kForever ? kForever : time / kMillisecond; }

}  // namespace

FlightRecorder::FlightRecorder(ChunkStore& store, const std::vector<std::string>& debug_directories,
                               Clock& clock)
    : clock_(clock),
      writer_(store, settings_, clock),
      pipeline_(writer_, settings_, debug_directories, clock),
      periodic_(writer_, settings_,
                {pipeline_.processes, pipeline_.scope, pipeline_.resources, pipeline_.process_events},
                information_, pipeline_.counters) {
  os::hold_memory_reserve();
}

FlightRecorder::~FlightRecorder() = default;

Status FlightRecorder::initialize() {
  if (!information_.initialize()) return Error{"the port cannot initialize its CPU information"};
  if (!pipeline_.counters.initialize()) return Error{"the port cannot initialize its CPU counters"};
  return {};
}

void FlightRecorder::attach(ProcessId root, ProgramStart program, ChosenSource source, bool was_running) {
  scope().set_root(root, std::move(program));
  attach_sources(std::move(source), was_running);
}

void FlightRecorder::attach(OpenedScope many) {
  resources().count_whole(many.whole);
  scope().set_many(std::move(many.title), std::move(many.whole));
  attach_sources(std::move(many.source), true);
}

void FlightRecorder::attach_sources(ChosenSource source, bool was_running) {
  NFR_ASSERT(sources_.empty());
  sampler_ = std::move(source.source);
  source_kind_ = sampler_->kind();
  source_reason_ = std::move(source.reason);
  sources_ = {sampler_.get()};
  if (scope().whole() == nullptr) {
    wall_ = std::make_unique<WallSampler>(pipeline_);
    sources_.insert(sources_.end(), {&events_, wall_.get(), &counters_});
  }
  log_debug("recording {} with the {} source: {}",
            scope().has_root() ? "process " + std::to_string(scope().root()) : scope().title(),
            name_of(source_kind_), source_reason_);
  for (Source* each : sources_) each->attach(pipeline_);
  if (source_kind_ == SourceKind::kProc) periodic_.thread_loads().expect_no_samples();
  if (was_running) {
    resources().count_cpu_from_now();
    pipeline_.unsampled.restart();
  }
  last_trim_ = clock_.now();
  periodic_.attach(last_trim_, was_running);
}

void FlightRecorder::detach() { drop_sources(); }

void FlightRecorder::drop_sources() {
  if (sampler_ != nullptr) source_entered_root_ = sampler_->has_entered_root();
  sources_.clear();
  sampler_.reset();
  wall_.reset();
  events_.detach();
  counters_.detach();
}

void FlightRecorder::prepare_for_fork() {
  NFR_ASSERT(!chunk_is_open_ && !pipeline_.stacks.is_naming());
  for (Source* source : sources_) source->prepare_for_fork(pipeline_);
}

RecordingTotals FlightRecorder::totals() const {
  return {pipeline_.samples.totals(), pipeline_.losses.total(), events_.events_written(),
          pipeline_.source_changes.covering_sources()};
}

void FlightRecorder::add_waits(os::WaitSet& waits) const {
  for (const Source* source : sources_) source->add_waits(waits);
  for (const auto& [id, process] : pipeline_.processes.all()) {
    if (!pipeline_.processes.watches_exits()) break;
    if (process.exit_watch) waits.add(process.exit_watch->handle());
  }
  if (!chunk_is_open_) return;
  waits.wake_by(periodic_.next_due());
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
  has_stopped_sampling_ = true;
  drop_sources();
  pipeline_.stacks.abandon();
  release_caches();
  periodic_.thread_loads().expect_no_samples();
}

void FlightRecorder::release_caches() {
  pipeline_.resolver.release_caches();
  pipeline_.stacks.release_caches();
  pipeline_.modules.trim();
}

// What can be read again goes first, then the open chunk's constants, then history, and last the samples.
void FlightRecorder::make_room() {
  if (!os::is_memory_short() || has_stopped_sampling_) return;
  if (os::is_memory_exhausted()) return stop_sampling();
  log_debug("memory is short, so names and caches are dropped, and chunks become smaller");
  chunk_size_that_fits_ = std::max(writer_.chunk_size() / 2, kMinUsefulChunkSize);
  pipeline_.stacks.set_debug_memory(0);
  release_caches();
  if (chunk_is_open_) rotate_chunk();
  while (!os::renew_memory_reserve()) {
    if (!drop_history_ || !drop_history_()) return stop_sampling();
  }
}

void FlightRecorder::collect(const os::WaitSet* waits) {
  unless_memory_runs_out([&] {
    if (os::is_memory_exhausted() && !has_stopped_sampling_) stop_sampling();
    collect_from_sources(waits);
    pipeline_.stacks.poll();
    make_room();
  });
}

// The exits are noted first: whatever such a process sent, it sent before the source looks.
void FlightRecorder::collect_from_sources(const os::WaitSet* waits) {
  std::vector<std::pair<ProcessId, uint64_t>> ended;
  for (const auto& [id, process] : processes().all()) {
    if (!processes().watches_exits()) break;
    const os::ExitWatch* watch = process.exit_watch.get();
    if (watch != nullptr && (waits == nullptr || waits->is_ready(watch->handle())) && watch->has_exited()) {
      ended.emplace_back(id, process.order);
    }
  }
  for (Source* source : sources_) source->collect(pipeline_, waits == nullptr);
  for (const auto& [id, order] : ended) {
    // The source may have found a new process under that id.
    if (const RecordedProcess* process = processes().find(id); process != nullptr && process->order == order)
      end_process(id);
  }
}

void FlightRecorder::end_process(ProcessId process) {
  for (Source* source : sources_) source->release(process, pipeline_);
  processes().end_process(process, clock_.now());
}

void FlightRecorder::step(const os::WaitSet& waits) {
  collect(&waits);
  if (chunk_is_open_) unless_memory_runs_out([&] { write_what_is_due(); });
}

void FlightRecorder::write_what_is_due() {
  const Nanos now = clock_.now();
  notice_clock_step();
  notice_lost_names();
  notice_shortages();
  if (scope().whole() == nullptr) read_titles(processes(), writer_, now, false);
  periodic_.write_due(now);
  if (writer_.chunk_size() >= std::min(plan_.max_chunk_size, chunk_size_that_fits_.value_or(UINT64_MAX)) ||
      now - writer_.chunk_start() >= plan_.max_chunk_age) {
    rotate_chunk();
  } else if (now >= last_flush_ + flush_interval_ - flush_interval_ / kEarlyFlushes ||
             writer_.unflushed().bytes >= os::memory_reserve_size() / kFlushesInReserve) {
    static_cast<void>(flush());
  }
}

// Events whose names take long go into the next chunk.
void FlightRecorder::rotate_chunk() {
  const Nanos now = clock_.now();
  close_chunk(now, kNamingPatience, false);
  open_chunk(now);
}

std::string FlightRecorder::on_root_end(const os::ProgramEnd& end,
                                        const std::function<ResourceUsage()>& reap) {
  collect(nullptr);
  // That may have found processes which have ended already.
  if (scope().running_count() > 1) collect(nullptr);
  if (reap) {
    release_root();
    resources().set_root_usage(reap());
  }
  // A daemon's parent exits at once, often before the child has been heard from.
  while (scope().running_count() == 0 && clock_.now() < scope().child_expected_until()) {
    os::WaitSet waits;
    for (const Source* source : sources_) source->add_waits(waits);
    waits.wake_by(scope().child_expected_until());
    clock_.wait(waits);
    collect(nullptr);
  }
  std::string how = describe(end, periodic_.has_new_memory_kill());
  unless_memory_runs_out([&] { pipeline_.samples.write_shutdown(clock_.now(), end, how); });
  return how;
}

void FlightRecorder::release_root() {
  if (scope().has_root()) end_process(scope().root());
}

void FlightRecorder::begin_chunk(RecordingPlan plan) {
  NFR_ASSERT(source_kind_ != SourceKind::kAutomatic && !chunk_is_open_);
  plan_ = std::move(plan);
  pipeline_.stacks.set_debug_memory(chunk_size_that_fits_ ? 0 : plan_.debug_memory);
  flush_interval_ = kHour;
  Settings wanted = Settings::off();
  for (const Recording& recording : plan_.recordings) {
    wanted.merge(recording.options.settings);
    flush_interval_ = std::min(flush_interval_, recording.options.flush_interval);
  }
  if (scope().whole() != nullptr) restrict_to_whole_scope(wanted);
  // While everything is still off, since no chunk is open for what a source may find.
  unless_memory_runs_out([&] {
    for (Source* source : sources_) source->configure(wanted, pipeline_);
  });
  settings_ = wanted;
  events_.watch_triggers(plan_.recordings);
  log_debug("{} running, with a sampling interval of {} and a wall period of {}",
            count_of(plan_.recordings.size(), "recording"), format_duration(settings_.sampling_interval()),
            format_duration(settings_.wall_period()));
  if (plan_.recordings.empty()) {
    paused_ = true;
    return;
  }
  pipeline_.resolver.set_depth(plan_.stack_depth);
  pipeline_.stacks.set_depth(plan_.stack_depth);
  const Nanos now = clock_.now();
  if (std::exchange(paused_, false)) {
    periodic_.resume(now);
    pipeline_.samples.skip_unsampled(resources().read_cpu_times().total());
    pipeline_.unsampled.restart();
  }
  open_chunk(now);
}

void FlightRecorder::end_chunk(bool is_last) {
  collect(nullptr);
  // If the recorder goes on, the rings must not overflow while the last names are read.
  unless_memory_runs_out([&] {
    while (!is_last && !pipeline_.stacks.catch_up(kNamingPatience)) collect(nullptr);
  });
  if (chunk_is_open_) close_chunk(clock_.now(), kForever, is_last);
  if (is_last && unstored_.bytes > 0 && !store_error_) count_loss_of_last_flush();
  settings_ = Settings::off();
}

// It has failed for memory. A chunk with nothing but the count needs far less.
void FlightRecorder::count_loss_of_last_flush() {
  stop_sampling();
  open_chunk(clock_.now());
  close_chunk(clock_.now(), kForever, true);
  if (unstored_.bytes > 0 && !store_error_) store_error_ = Error{why_unstored_};
}

void FlightRecorder::open_chunk(Nanos now) {
  if (now - last_trim_ > kNamesLifetime && pipeline_.stacks.catch_up(0)) {
    release_caches();
    last_trim_ = now;
  }
  writer_.begin_chunk(now);
  chunk_is_open_ = true;
  last_flush_ = now;
  clock_offset_ = 0;
  write_plan(now);
  if (unstored_.bytes > 0) {
    pipeline_.losses.write_loss(now, unstored_, "events could not be stored: " + why_unstored_);
    pipeline_.losses.write_unstored(now);
  }
  pipeline_.source_changes.on_chunk_begin(now);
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
    if (type.kind != TypeDescriptor::Kind::kEvent) continue;
    const EventSetting& setting = settings_[type.id];
    const auto id = static_cast<int64_t>(type.id);
    writer_.write(now, events::ActiveSetting{id, "enabled", setting.enabled ? "true" : "false"});
    for (const auto& [name, value] : settings_.values_of(type.id))
      writer_.write(now, events::ActiveSetting{id, name, value});
  }
  writer_.write(now, events::SampleSource{name_of(source_kind_), source_reason_});
  if (settings_.needs_hooks() && !hook_obstacle_.empty()) write_lack_of_hooks(now);
}

// In every chunk, or its empty profiles would pass for true ones.
void FlightRecorder::write_lack_of_hooks(Nanos now) {
  const std::string problem = why_no_hooks(hook_obstacle_.substr(0, hook_obstacle_.find(".\n")));
  pipeline_.losses.write_notice(now, problem);
  RecordedProcess* root = processes().find(scope().root());
  if (root != nullptr && settings_[TypeId::kObjectAllocationSample].enabled)
    write_unseen_heap(writer_, *root, now, problem);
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

void FlightRecorder::notice_lost_names() {
  if (pipeline_.resolver.has_dropped_names() && !std::exchange(told_of_dropped_names_, true))
    write_problem("a perf map lists more code than the recorder keeps, so its oldest names were dropped");
  for (std::string& problem : pipeline_.stacks.take_problems()) write_problem(printable(problem));
  if (!pipeline_.stacks.has_lost_lines() || std::exchange(told_of_lost_lines_, true)) return;
  write_problem("the debug data does not fit in its " + format_size(plan_.debug_memory) +
                " of memory, so some functions have no lines or inlined frames. --debug-memory or "
                "debugmemory= allows more");
}

void FlightRecorder::notice_shortages() {
  const Nanos now = clock_.now();
  os::tell_new_shortages([&](std::string_view limit) {
    pipeline_.losses.write_shortage(
        now, "the recorder is short of " + std::string(limit) +
                 ", so samples, names or lines may be missing. CPU time without samples "
                 "is counted as unsampled");
  });
  if (has_stopped_sampling_ && !std::exchange(told_of_stop_, true))
    pipeline_.losses.write_shortage(now,
                                    "the recorder has stopped taking samples and the program's own events");
  pipeline_.samples.write_dropped(now);
}

// `patience` is for the names of the events that are still held.
void FlightRecorder::close_chunk(Nanos now, Nanos patience, bool is_last) {
  NFR_ASSERT(chunk_is_open_);
  // Before the wait for names, during which the processes go on using what no sample will show.
  CpuTimes used;
  unless_memory_runs_out([&] {
    for (Source* source : sources_) source->finish_chunk(pipeline_);
    notice_clock_step();
    if (scope().whole() == nullptr) read_titles(processes(), writer_, now, true);
    periodic_.on_chunk_end(now);
  });
  unless_memory_runs_out([&] {
    used = resources().read_cpu_times();
    pipeline_.stacks.retry_awaited(clock_.now() + 1);
    pipeline_.stacks.catch_up(patience);
    notice_lost_names();
    pipeline_.samples.write_instruction_counts(now);
    pipeline_.resolver.interpreters().write_counts(now, writer_, pipeline_.losses);
  });
  unless_memory_runs_out([&] {
    pipeline_.samples.write_unsampled(now, used.total(), pipeline_.unsampled);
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
  unless_memory_runs_out([&] {
    pipeline_.stacks.retry_awaited(clock_.now() - kAwaitingLimit);
    pipeline_.stacks.catch_up(kNamingPatience);
  });
  const Nanos now = clock_.now();
  Status stored = store(now, false);
  if (!stored) {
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
  pipeline_.losses.take_back(unstored_);
  static_cast<void>(writer_.end_chunk());
  chunk_is_open_ = false;
  settings_ = Settings::off();
  return stored;
}

Status FlightRecorder::store(Nanos now, bool is_last) {
  last_flush_ = now;
  const ChunkWriter::Unflushed unflushed = writer_.unflushed();
  Status stored = writer_.flush(now, is_last);
  pipeline_.samples.on_flush(bool(stored));
  if (stored) {
    pipeline_.losses.on_stored();
    unstored_ = {};
    return stored;
  }
  why_unstored_ = stored.error().message;
  log_debug("{} bytes could not be stored: {}", unflushed.bytes, why_unstored_);
  if (!stored.error().out_of_memory) store_error_ = stored.error();
  // The event that told of the earlier losses has gone with these.
  pipeline_.losses.take_back(unstored_);
  pipeline_.samples.take_back(unflushed.samples);
  events_.take_back(unflushed.application_events);
  unstored_ = {unstored_.bytes + unflushed.bytes, unstored_.samples + unflushed.samples,
               unstored_.events + unflushed.application_events};
  return stored;
}

}  // namespace nfr::jfr
