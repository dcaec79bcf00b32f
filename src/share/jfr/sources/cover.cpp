#include "jfr/sources/cover.hpp"

#include <algorithm>

#include "jfr/process/pace.hpp"
#include "jfr/process/process_follower.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/access.hpp"
#include "runtime/process/inspection.hpp"
#include "utilities/log.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

// After an alert the looks begin this close together, and each pause is a part of the time since.
constexpr Nanos kFirstLookPause = 2 * kMillisecond;
constexpr Nanos kAlertTime = 500 * kMillisecond;
constexpr Nanos kUsualLookPause = 200 * kMillisecond;
constexpr Nanos kSearchPeriod = kSecond;
constexpr int kPauseToWatch = 20;
// The loader maps the agent before any other library, and needs far less for that.
constexpr Nanos kLoadingTime = 2 * kMillisecond;
constexpr Nanos kIdleSourceLifetime = 10 * kSecond;

// Empty if the agent's library is mapped there, or that cannot be told.
std::string why_agent_is_absent(ProcessId process) {
  std::vector<std::string> files;
  for (const os::CodeMapping& mapping : os::code_mappings(process).value_or({})) {
    if (base_name(mapping.path).starts_with("libnfr.so")) return "";
    if (mapping.path.starts_with('/') && std::ranges::count(files, mapping.path) == 0)
      files.push_back(mapping.path);
  }
  return files.empty()       ? ""
         : files.size() == 1 ? "it is statically linked"
                             : "the agent was not loaded into it";
}

os::Access access_to_cover(SourceKind kind, std::optional<ProcessId> process) {
  return kind == SourceKind::kKernel ? os::kernel_sampler_access(process) : os::suspension_access(process);
}

// Under an emulator, the system shows another program than the one whose agent is at work.
bool has_working_agent(const RecordedProcess* process) {
  return process != nullptr && process->has_agent && !process->has_announced_exec;
}

}  // namespace

void Cover::set_interval(Nanos interval, Pipeline& pipeline) {
  for (auto& [kind, each] : open_) each.source->set_interval(interval, pipeline);
  if (std::exchange(interval_, interval) == interval) return;
  // What was used meanwhile was not to be sampled.
  for (auto& [id, watched] : watched_) watched.program_started = -1;
}

void Cover::prepare_for_fork(Pipeline& pipeline) {
  for (auto& [kind, each] : open_) each.source->prepare_for_fork(pipeline);
}

void Cover::add_waits(os::WaitSet& waits) const {
  for (const auto& [kind, each] : open_) each.source->add_waits(waits);
  // At other times the agent source's rounds will do.
  if (interval_ != 0 && next_look_ < alerted_ + kAlertTime) waits.wake_by(next_look_);
}

void Cover::be_alert() {
  alerted_ = os::monotonic_time();
  next_look_ = std::min(next_look_, alerted_ + kFirstLookPause);
}

bool Cover::is_able() {
  if (!has_permitted_source_) {
    has_permitted_source_ = std::ranges::any_of(
        policy_.sources, [](SourceKind kind) { return access_to_cover(kind, std::nullopt).is_usable(); });
  }
  return interval_ != 0 && *has_permitted_source_;
}

void Cover::read_cpu_times(Pipeline& pipeline, bool urgent) {
  const Nanos now = os::monotonic_time();
  if (interval_ == 0 || (now < next_look_ && !urgent)) return;
  const Pace pace;
  ProcessTable& table = pipeline.processes;
  const bool is_alert = now - alerted_ < kAlertTime;
  if (is_alert || urgent || (has_any_run_ && now >= next_search_)) {
    for (const ProcessId id :
         search_.find([&](ProcessId id) { return table.contains(id) || watched_.contains(id); }))
      watched_.try_emplace(id);
    next_search_ = now + kSearchPeriod;
    has_any_run_ = false;
  }
  for (const auto& [id, process] : table.all()) watched_.try_emplace(id);
  for (auto next = watched_.begin(); next != watched_.end();) {
    auto& [id, watched] = *next;
    const Result<Nanos> cpu = os::cpu_clock(id);
    // Less than before is that of a new process with the id.
    if (!cpu || *cpu < watched.cpu) {
      next = watched_.erase(next);
      continue;
    }
    if (std::exchange(watched.cpu, *cpu) != *cpu) active_.push_back(id);
    ++next;
  }
  has_any_run_ = has_any_run_ || !active_.empty();
  const Nanos least = std::clamp((now - alerted_) / 3, kFirstLookPause, kUsualLookPause);
  next_look_ = now + pace.pause(kPauseToWatch, least, kSearchPeriod / 2);
}

void Cover::collect(Pipeline& pipeline, bool urgent) {
  for (auto& [kind, each] : open_) each.source->collect(pipeline, urgent);
}

void Cover::judge(Pipeline& pipeline) {
  for (const ProcessId id : std::exchange(active_, {})) {
    const auto watched = watched_.find(id);
    if (watched == watched_.end()) continue;
    if (std::optional<std::string> cause = why_to_cover(id, watched->second, pipeline))
      cover(id, watched->second, std::move(*cause), pipeline);
  }
  if (!open_.empty()) close_idle_sources(pipeline.processes, os::monotonic_time());
}

// The cause is empty if it is not known.
std::optional<std::string> Cover::why_to_cover(ProcessId id, Watched& watched, Pipeline& pipeline) const {
  RecordedProcess* process = pipeline.processes.find(id);
  const Nanos sampled = process != nullptr ? process->sampled_cpu + process->lost_cpu : 0;
  if (process != nullptr) {
    process->known_cpu = std::max(process->known_cpu, watched.cpu);
    if (process->cover) return std::nullopt;
  }
  const Nanos program_started = process != nullptr ? process->program_started : 0;
  if (std::exchange(watched.program_started, program_started) != program_started) {
    watched.balance = SampleBalance({watched.cpu, sampled});
    watched.is_given_up = false;
  }
  const Nanos missing = watched.balance.missing({watched.cpu, sampled}, interval_,
                                                process != nullptr ? process->threads.size() : 1);
  if (process != nullptr && !process->agent_obstacle.empty() && !watched.is_given_up)
    return std::string(process->agent_obstacle);
  const bool is_alert = os::monotonic_time() - alerted_ < kAlertTime;
  if (missing == 0 &&
      (has_working_agent(process) || watched.balance.silence() < (is_alert ? 1 : 3 * interval_)))
    return std::nullopt;

  const Result<os::ProcessDescription> description = os::describe_process(id);
  if (!description) return std::nullopt;
  if (std::exchange(watched.image, description->image) != description->image) {
    watched.cpu_at_image = watched.cpu;
    watched.has_checked_image = watched.is_given_up = false;
  }
  if (watched.is_given_up) return std::nullopt;
  const bool has_loaded = watched.image != 0 && watched.cpu - watched.cpu_at_image >= kLoadingTime;
  if (!has_working_agent(process) &&
      (missing > 0 || (has_loaded && !std::exchange(watched.has_checked_image, true)))) {
    if (std::string cause = why_agent_is_absent(id); !cause.empty()) return cause;
  }
  if (missing == 0) return std::nullopt;
  // Time in the system has the best stacks from the agent, even if they come late.
  const Result<ProcessCpuTimes> times = pipeline.counters.process_times(id);
  if (times && times->own.user < missing / 2) return std::nullopt;
  log_debug("{} of the CPU time of process {} have had no samples", format_duration(missing), id);
  return "";
}

void Cover::cover(ProcessId id, Watched& watched, std::string cause, Pipeline& pipeline) {
  Result<ProgramStart> program = describe_program(id);
  if (!program) return;
  RecordedProcess* process = pipeline.processes.find(id);
  if (process == nullptr || (!has_working_agent(process) && process->program.name != program->name)) {
    process = &pipeline.processes.start_program(id, std::move(*program), os::monotonic_time());
    watched.program_started = process->program_started;
  }
  process->known_cpu = std::max(process->known_cpu, watched.cpu);
  std::string refusal;
  for (const SourceKind kind : policy_.sources) {
    const Status handed = hand_over(*process, kind, pipeline);
    if (handed) {
      process->why_unsampled = "before the " + std::string(name_of(kind)) + " source took over";
      return pipeline.source_changes.write(*process, kind,
                                           cause.empty() ? "the agent's samples stayed away" : cause);
    }
    log_debug("the {} source cannot cover process {}: {}", name_of(kind), id, handed.error().message);
    if (refusal.empty()) refusal = handed.error().message;
  }
  watched.is_given_up = true;
  if (!refusal.empty())
    cause += (cause.empty() ? "" : ", and ") + ("no other source can sample it: " + refusal);
  process->why_unsampled = std::move(cause);
}

Status Cover::hand_over(RecordedProcess& process, SourceKind kind, Pipeline& pipeline) {
  const os::Access access = access_to_cover(kind, process.id);
  if (!access.is_usable()) return Error{access.cause};
  if (!os::has_native_word_size(process.id)) return Error{"it is built for another word size"};
  if (!open_.contains(kind)) {
    Result<std::unique_ptr<SampleSource>> opened = policy_.open(kind, {.interval = interval_});
    if (!opened) return opened.error();
    (*opened)->set_interval(interval_, pipeline);
    open_[kind].source = std::move(*opened);
  }
  open_[kind].last_needed = os::monotonic_time();
  // From here on the agent's samples of it are dropped, so nothing counts twice.
  process.cover = kind;
  process.has_agent = false;
  Status added = open_[kind].source->add_process(process, pipeline);
  if (!added) process.cover.reset();
  return added;
}

void Cover::close_idle_sources(const ProcessTable& processes, Nanos now) {
  for (const auto& [id, process] : processes.all()) {
    if (process.cover && open_.contains(*process.cover)) open_[*process.cover].last_needed = now;
  }
  std::erase_if(open_,
                [&](const auto& entry) { return now - entry.second.last_needed > kIdleSourceLifetime; });
}

void Cover::release(ProcessId process, Pipeline& pipeline) {
  for (auto& [kind, each] : open_) each.source->release(process, pipeline);
  watched_.erase(process);
}

}  // namespace nfr::jfr
