#include "jfr/service/recording_manager.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "jfr/service/outlets/recorder_metrics.hpp"
#include "runtime/process/access.hpp"
#include "utilities/calendar.hpp"
#include "utilities/log.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

namespace fs = std::filesystem;
using enum Recording::State;

// History is dropped and selected a chunk at a time, so a chunk is a small part of each limit.
constexpr int kChunksInLimit = 4;
constexpr uint64_t kMinDerivedChunkSize = 32 * kKilobyte;
constexpr Nanos kMaxChunkAge = 5 * kMinute;
// A chunk is read whole to be pushed.
constexpr uint64_t kMaxPushedChunkSize = 2 * kMegabyte;

std::string expand(std::string_view pattern, ProcessId process, const std::string& time) {
  std::string name;
  for (size_t at = 0; at < pattern.size(); at++) {
    const char code = pattern[at] == '%' && at + 1 < pattern.size() ? pattern[at + 1] : '\0';
    const bool is_code = code == 'p' || code == 't' || code == '%';
    name += code == 'p' ? std::to_string(process) : code == 't' ? time : std::string(1, pattern[at]);
    at += is_code ? 1 : 0;
  }
  return name;
}

Status adapt_to_daemon(RecordingOptions& options) {
  if (!options.triggers.event.empty())
    return Error{"trigger-event: nfr daemon does not record the programs' own events"};
  if (Status possible = check_for_whole_scope(options.settings); !possible) return possible;
  restrict_to_whole_scope(options.settings);
  return options.has_usual_interval
             ? options.settings.set("jdk.ExecutionSample", "period", exact_duration(kDaemonInterval))
             : Status();
}

Nanos end_of(const Recording& recording) {
  return recording.options.duration == kForever ? kForever : recording.start + recording.options.duration;
}

}  // namespace

RecordingManager::RecordingManager(std::string working_directory, Console& console, Clock& clock)
    : working_directory_(std::move(working_directory)),
      console_(console),
      clock_(clock),
      repository_([this](const auto& chunk) { keep(chunk); }, [this] { return drop_oldest_chunk(true); }),
      recorder_(repository_, {}, clock) {
  recorder_.set_history_dropper([this] { return drop_oldest_chunk(false); });
}

Recording& RecordingManager::find(const Recording& recording) {
  const auto found = std::ranges::find(recordings_, recording.id, &Recording::id);
  NFR_ASSERT(found != recordings_.end());
  return *found;
}

RecorderAbilities RecordingManager::abilities() const {
  return {recorder_.source_kind(),
          os::inspection_access(std::nullopt).level != os::Access::Level::kNotImplemented,
          has_standard_output_, recorder_.hook_obstacle()};
}

std::string RecordingManager::resolve(const std::string& filename, const Recording* recording) const {
  const std::string time = file_name_time(clock_.since_epoch());
  const ProcessId process = recorder_.scope().first_root();
  fs::path path = fs::path(working_directory_) /
                  (filename.empty() ? configuration_.dump_path : expand(filename, process, time));
  std::error_code ignored;
  if (!filename.empty() && !fs::is_directory(path, ignored)) return path.string();
  const std::string stem = fmt::format(
      "nfr-pid-{}{}-{}", process, recording != nullptr ? fmt::format("-id-{}", recording->id) : "", time);
  path /= stem + ".jfr";
  for (int number = 2; fs::exists(path, ignored); number++)
    path.replace_filename(fmt::format("{}_{}.jfr", stem, number));
  return path.string();
}

RecordingPlan RecordingManager::plan() const {
  RecordingPlan plan{{},
                     configuration_.stack_depth,
                     configuration_.max_chunk_size,
                     kMaxChunkAge,
                     configuration_.debug_memory};
  for (const Recording& recording : recordings_) {
    if (recording.state != kRunning) continue;
    plan.recordings.push_back(
        {recording.id, recording.options, recording.destination, kRunning, recording.start});
    for (const uint64_t limit :
         {recording.options.max_size, recording.options.disk ? 0 : configuration_.memory_size}) {
      if (limit > 0)
        plan.max_chunk_size =
            std::min(plan.max_chunk_size, std::max(limit / kChunksInLimit, kMinDerivedChunkSize));
    }
    plan.max_chunk_age =
        std::min(plan.max_chunk_age, std::max(recording.options.max_age / kChunksInLimit, kSecond));
    if (!recording.options.push.is_on()) continue;
    plan.max_chunk_age = std::min(plan.max_chunk_age, recording.options.push.interval);
    plan.max_chunk_size = std::min(plan.max_chunk_size, kMaxPushedChunkSize);
  }
  return plan;
}

void RecordingManager::between_chunks(const std::function<void()>& change) {
  recorder_.end_chunk();
  change();
  begin_chunk();
}

void RecordingManager::prepare_for_fork() {
  recorder_.prepare_for_fork();
  outlets_.pause();
}

OutletHost RecordingManager::outlet_host() {
  const RecordedProcess* root = recorder_.processes().find(recorder_.scope().root());
  return {.console = console_,
          .clock = clock_,
          .is_daemon = recorder_.scope().whole() != nullptr,
          .program = root != nullptr ? root->program.name : "",
          .now_since_epoch = [this] { return now_since_epoch(); },
          .end_chunk = [this] { between_chunks([] {}); },
          .metrics =
              [this] {
                std::vector<Metric> metrics = recorder_metrics(recorder_, recordings_);
                outlets_.add_metrics(metrics);
                return metrics;
              }};
}

void RecordingManager::begin_chunk() {
  RecordingPlan next = plan();
  repository_.use_disk(std::ranges::any_of(
      next.recordings, [](const Recording& recording) { return recording.options.disk; }));
  recorder_.begin_chunk(std::move(next));
}

void RecordingManager::keep(const std::shared_ptr<const StoredChunk>& chunk) {
  for (Recording& recording : recordings_) {
    if (recording.state != kRunning) continue;
    recording.chunks.push_back(chunk);
    outlets_.on_chunk(recording, chunk);
    recording.trim(now_since_epoch(), configuration_.memory_size);
  }
}

bool RecordingManager::drop_oldest_chunk(bool on_disk) {
  std::shared_ptr<const StoredChunk> oldest;
  for (const Recording& recording : recordings_) {
    const auto chunk = std::ranges::find(recording.chunks, on_disk, &StoredChunk::on_disk);
    if (chunk != recording.chunks.end() && (oldest == nullptr || (*chunk)->start() < oldest->start()))
      oldest = *chunk;
  }
  for (Recording& recording : recordings_) std::erase(recording.chunks, oldest);
  if (oldest != nullptr)
    history_lost_because_ = on_disk ? "the repository's disk is full" : "memory is short";
  return oldest != nullptr;
}

// The reply to a dump says that they are missing. This puts it into the file.
void RecordingManager::count_deleted_chunks() {
  std::map<Nanos, uint64_t> sizes;
  for (const Recording& recording : recordings_) {
    for (const auto& chunk : recording.chunks) {
      if (chunk->start() > deletions_counted_until_ && chunk->is_deleted())
        sizes[chunk->start()] = chunk->size();
    }
  }
  for (const auto& [start, size] : sizes) {
    recorder_.write_loss(size, "a chunk was deleted from the repository");
    deletions_counted_until_ = start;
  }
}

std::string RecordingManager::repository_parent(const RecorderConfiguration& configuration) const {
  if (!configuration.repository.empty())
    return (fs::path(working_directory_) / configuration.repository).string();
  std::error_code error;
  const fs::path temporary = fs::temp_directory_path(error);
  return error ? "/tmp" : temporary.string();
}

Status RecordingManager::open_repository(const RecorderConfiguration& configuration) {
  const std::string parent = repository_parent(configuration);
  const Status opened = repository_.open(
      parent, fmt::format("{}_{}", file_name_time(clock_.since_epoch()), recorder_.scope().first_root()));
  if (opened) return {};
  return Error{fmt::format(
      "cannot make a repository in {}: {}.\nName another with repository=, or record with disk=false.",
      printable(parent), opened.error().message)};
}

Status RecordingManager::configure(RecorderConfiguration configuration) {
  std::error_code ignored;
  const fs::path dump_path = fs::path(working_directory_) / configuration.dump_path;
  if (configuration.dump_path != configuration_.dump_path && !fs::is_directory(dump_path, ignored)) {
    return Error{
        fmt::format("dumppath: {} is not a directory. Make it first.", printable(dump_path.string()))};
  }
  if (configuration.repository != configuration_.repository) {
    if (Status opened = open_repository(configuration); !opened) return opened;
  }
  between_chunks([&] { configuration_ = std::move(configuration); });
  return {};
}

// All that can fail before the recording is running.
Status RecordingManager::prepare(const Recording& recording) {
  const bool will_dump = recording.options.dump_on_exit || recording.options.triggers.any();
  if (!recording.destination.empty() || will_dump) {
    const std::string path = recording.destination.empty() ? resolve("", &recording) : recording.destination;
    if (const Status usable = check_dump_path(path); !usable) {
      return Error{fmt::format("cannot write {}: {}", printable(path), usable.error().message)};
    }
    const auto other = std::ranges::find(recordings_, path, &Recording::destination);
    if (other != recordings_.end())
      return Error{fmt::format("recording {} will already be written to {}", other->id, printable(path))};
  }
  if (Status ready = recorder_.initialize(); !ready) return ready;
  return recording.options.disk && repository_.directory().empty() ? open_repository(configuration_)
                                                                   : Status();
}

Result<const Recording*> RecordingManager::start(RecordingOptions options) {
  Recording planned{last_id_ + 1, std::move(options)};
  if (planned.options.name.empty()) planned.options.name = std::to_string(planned.id);
  if (!configuration_.sample_threads)
    static_cast<void>(planned.options.settings.set("jdk.ExecutionSample", "enabled", "false"));
  if (recorder_.scope().whole() != nullptr) {
    if (const Status adapted = adapt_to_daemon(planned.options); !adapted) return adapted.error();
  }
  if (!planned.options.filename.empty() || planned.options.duration != kForever) {
    planned.destination = resolve(planned.options.filename, &planned);
  }
  const bool had_repository = !repository_.directory().empty();
  if (const Status prepared = prepare(planned); !prepared) return prepared.error();

  Recording& recording = recordings_.emplace_back(std::move(planned));
  if (const Status opened = outlets_.open(recording, outlet_host()); !opened) {
    recordings_.pop_back();
    if (!had_repository) repository_.abandon();
    return opened.error();
  }
  recording.start = clock_.now() + recording.options.delay;
  if (recording.options.delay == 0) {
    between_chunks([&] { recording.state = kRunning; });
    if (const Status stored = recorder_.confirm_chunk(); !stored) {
      outlets_.close(recording);
      recordings_.pop_back();
      begin_chunk();
      if (!had_repository) repository_.abandon();
      return Error{"cannot write to the repository " + stored.error().message};
    }
  }
  last_id_++;
  log_debug("recording {} ({}) is {}", recording.id, recording.options.name,
            recording.state == kRunning ? "running" : "delayed");
  return &recording;
}

void RecordingManager::stop(const Recording& recording) {
  log_debug("recording {} stops", recording.id);
  count_deleted_chunks();
  between_chunks([&] { find(recording).state = kStopped; });
  triggers_.erase(recording.id);
}

void RecordingManager::close(const Recording& recording) {
  if (recording.state == kRunning) stop(recording);
  outlets_.close(recording);
  recordings_.remove_if([id = recording.id](const Recording& candidate) { return candidate.id == id; });
}

Chunks RecordingManager::snapshot(const Recording* recording, std::string_view reason) {
  if (recording == nullptr || recording->state == kRunning) {
    count_deleted_chunks();
    if (!reason.empty())
      recorder_.write(
          events::DumpReason{reason, recording != nullptr ? static_cast<int32_t>(recording->id) : -1});
    between_chunks([] {});
  }
  if (recording != nullptr) return recording->chunks;
  Chunks all;
  for (const Recording& each : recordings_) all.insert(all.end(), each.chunks.begin(), each.chunks.end());
  std::ranges::sort(all, {}, &StoredChunk::start);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

void RecordingManager::add_waits(os::WaitSet& waits) const {
  recorder_.add_waits(waits);
  outlets_.add_waits(waits);
  for (const Recording& recording : recordings_) {
    if (recording.state != kStopped)
      waits.wake_by(recording.state == kDelayed ? recording.start : end_of(recording));
  }
  for (const auto& [id, trigger] : triggers_) waits.wake_by(trigger.next_check());
}

void RecordingManager::step(const os::WaitSet& waits) {
  recorder_.step(waits);
  for (auto next = recordings_.begin(); next != recordings_.end();) attend(*next++, clock_.now());
  outlets_.step(waits);
  tell_of_trouble();
}

void RecordingManager::tell_of_trouble() {
  if (const std::string_view cause = std::exchange(history_lost_because_, {}); !cause.empty())
    recorder_.write_problem(std::string(cause) + ", so older data was dropped before its time");
  while (problems_told_ < recorder_.source_problems().size())
    console_.note(recorder_.source_problems()[problems_told_++]);
  if (recorder_.store_error() && !std::exchange(told_of_store_error_, true)) {
    console_.note("cannot write to the repository " + recorder_.store_error()->message +
                  "\nThe recording goes on, and counts what it loses.");
  }
}

void RecordingManager::attend(Recording& recording, Nanos now) {
  if (recording.state == kDelayed && now >= recording.start)
    between_chunks([&] { recording.state = kRunning; });
  if (recording.state != kRunning) return;
  if (now < end_of(recording)) {
    if (recording.options.triggers.any()) check_trigger(recording, now);
    return;
  }
  stop(recording);
  // One that could not be written stays, for JFR.dump.
  recording.is_written = dump_unasked(recording.chunks, recording.destination, "its duration is over");
  if (recording.is_written && recording.options.reports_on_exit.empty()) close(recording);
}

void RecordingManager::check_trigger(Recording& recording, Nanos now) {
  const auto trigger = triggers_.find(recording.id);
  if (trigger != triggers_.end() && now < trigger->second.next_check()) return;
  ResourceReading reading{now, recorder_.resources().read_cpu_times().total(),
                          recorder_.resources().read_resident_set().size};
  if (trigger != triggers_.end()) reading.event = recorder_.events().take_longest(recording.id);
  if (trigger == triggers_.end()) {
    triggers_.emplace(recording.id, Trigger(recording.options.triggers, reading));
  } else if (const std::optional<std::string> reason = trigger->second.check(reading)) {
    // Beside the recording's own file. Its directory is a name now, not a pattern.
    std::string directory;
    for (const char letter : fs::path(recording.destination).parent_path().string())
      directory.append(letter == '%' ? 2 : 1, letter);
    dump_unasked(snapshot(&recording, *reason), resolve(directory, &recording), *reason);
  }
}

bool RecordingManager::dump_unasked(const Chunks& chunks, const std::string& path, std::string_view why) {
  const Result<DumpOutcome> dumped = write_dump(chunks, path);
  if (!dumped) {
    console_.note(fmt::format("cannot write {}: {}", printable(path), dumped.error().message));
    return false;
  }
  console_.note(fmt::format("wrote {}, {} ({}){}", printable(path), format_size(dumped->size), why,
                            describe_missing(*dumped)));
  return true;
}

bool RecordingManager::dump_on_exit(std::string_view reason, bool orderly, bool is_last) {
  count_deleted_chunks();
  recorder_.write(events::DumpReason{reason, -1});
  if (is_last) {
    recorder_.end_chunk(true);
  } else {
    between_chunks([] {});
  }
  tell_of_trouble();
  bool all_written = true;
  for (Recording& recording : recordings_) {
    if (recording.state == kDelayed || recording.is_written || (orderly && !recording.options.dump_on_exit))
      continue;
    if (recording.destination.empty()) recording.destination = resolve("", &recording);
    all_written = dump_unasked(recording.chunks, recording.destination, reason) && all_written;
  }
  if (!all_written && is_last) keep_repository();
  return all_written;
}

void RecordingManager::keep_repository() {
  if (repository_.directory().empty()) return;
  configuration_.preserve_repository = true;
  repository_.preserve();
  console_.note(fmt::format("the data is kept. To save it: nfr assemble {} FILE.jfr",
                            printable(repository_.directory())));
}

void RecordingManager::finish() {
  outlets_.finish();
  if (configuration_.preserve_repository) repository_.preserve();
  recordings_.clear();
  if (!configuration_.preserve_repository) repository_.abandon();
}

}  // namespace nfr::jfr
