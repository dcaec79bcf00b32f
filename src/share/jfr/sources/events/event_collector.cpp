#include "jfr/sources/events/event_collector.hpp"

#include <fmt/format.h>

#include "jfr/process/pace.hpp"
#include "runtime/host/own_limits.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

// A program may make no system call for an event, so it cannot wake the recorder.
constexpr Nanos kQuietPause = 100 * kMillisecond;
constexpr Nanos kBusyPause = 10 * kMillisecond;
constexpr size_t kBusyBytes = 64 * kKilobyte;
constexpr size_t kRoundBudget = 512 * kKilobyte;

EventRule rule_of(const ApplicationSetting& setting, uint32_t recording) {
  EventRule rule{recording, static_cast<EventRule::Setting>(setting.name), setting.value, setting.window};
  setting.pattern.copy(rule.pattern, sizeof rule.pattern);
  return rule;
}

// A program that the recorder has started has the recorder's limits.
std::string why_no_events(ProcessId process) {
  if (os::own_limits().address_space.value_or(UINT64_MAX) / 2 < sizeof(EventMemory)) {
    return fmt::format("process {} has events, but no memory for them, which takes {} of its address space",
                       process, format_size(sizeof(EventMemory)));
  }
  return fmt::format("process {} has events, but no System V shared memory that the recorder can see",
                     process);
}

}  // namespace

EventCollector::EventCollector(ChunkWriter& writer, const Settings& settings)
    : context_(new EventContext{writer, settings, ApplicationTypes(writer)}) {
  context_->token =
      static_cast<uint64_t>(os::monotonic_time()) << 22 ^ static_cast<uint64_t>(os::own_process_id());
}

void EventCollector::configure(const Settings& wanted, Pipeline& pipeline) {
  EventRules& rules = context_->rules;
  if (rules.recordings == 0) {
    context_->recording_since = pipeline.clock.now();
    next_search_ = 0;
  }
  rules.recordings = rules.count = 0;
  for (const std::vector<ApplicationSetting>& settings : wanted.application()) {
    // Beyond the room for rules a recording gets each type's defaults.
    for (size_t at = 0; at < settings.size() && rules.count < EventRules::kMaxCount; at++) {
      rules.rules[rules.count++] = rule_of(settings[at], rules.recordings);
      patterns_.insert(settings[at].pattern);
    }
    rules.recordings++;
  }
  for (const auto& [identity, connection] : connections_) connection->apply_rules();
}

void EventCollector::watch_triggers(const std::vector<Recording>& recordings) {
  std::map<int64_t, Watch> watches;
  for (const Recording& recording : recordings) {
    if (const auto setting = ApplicationSetting::parse(recording.options.triggers.event, "enabled", "true"))
      watches[recording.id] = {rule_of(*setting, 0), watches_[recording.id].longest};
  }
  watches_ = std::move(watches);
}

void EventCollector::add_waits(os::WaitSet& waits) const {
  if (context_->rules.recordings > 0)
    waits.wake_by(connections_.empty() ? next_search_ : std::min(next_search_, next_round_));
}

bool EventCollector::connect(ProcessId process, Pipeline& pipeline) {
  const std::optional<os::EventMemoryPlace> place = os::find_event_memory(process, sizeof(EventMemory));
  if (!place || connections_.contains(place->identity) || refused_.contains(place->identity))
    return place.has_value();
  auto memory = os::open_event_memory(process, *place);
  auto reader = memory ? EventReader::open(*static_cast<EventMemory*>((*memory)->start())) : memory.error();
  if (!reader) {
    refused_.insert(place->identity);
    pipeline.losses.write_problem(
        pipeline.clock.now(),
        fmt::format("cannot read the events of process {}: {}", process, reader.error().message));
  } else if (*reader) {
    connections_[place->identity] = std::make_unique<EventConnection>(std::move(*memory), std::move(**reader),
                                                                      process, *context_, pipeline);
    next_round_ = 0;
  }
  return true;
}

void EventCollector::search(Pipeline& pipeline, Nanos now) {
  for (const ProcessId process : std::exchange(pipeline.event_callers, {})) {
    if (!connect(process, pipeline)) pipeline.losses.write_problem(now, why_no_events(process));
  }
  if (now < next_search_ || context_->rules.recordings == 0) return;
  const Pace pace;
  for (auto& [id, process] : pipeline.processes.all()) {
    if (!process.has_agent && process.events_gate.is_outdated(id)) connect(id, pipeline);
  }
  // Often at first, for a program that has just been launched, and then at next to no cost.
  const Nanos age = now - context_->recording_since;
  next_search_ =
      now + pace.pause(age < kSecond ? 20 : 4000, std::clamp(age / 2, 2 * kMillisecond, kSecond), kMinute);
}

void EventCollector::collect(Pipeline& pipeline, bool urgent) {
  const Nanos now = pipeline.clock.now();
  search(pipeline, now);
  if (connections_.empty() || (!urgent && now < next_round_)) return;
  const bool with_housekeeping = urgent || now >= next_housekeeping_;
  if (with_housekeeping) next_housekeeping_ = now + kSecond;
  size_t most = 0;
  for (auto entry = connections_.begin(); entry != connections_.end();) {
    const bool is_abandoned = with_housekeeping && entry->second->is_abandoned();
    most = std::max(most, entry->second->drain(pipeline, urgent || is_abandoned ? SIZE_MAX : kRoundBudget,
                                               with_housekeeping));
    entry = is_abandoned ? connections_.erase(entry) : std::next(entry);
  }
  next_round_ = now + (most >= kRoundBudget ? 0 : most >= kBusyBytes ? kBusyPause : kQuietPause);
  if (most > 0) update_watches();
}

void EventCollector::update_watches() {
  for (auto& [definition, type] : context_->types.all()) {
    const Nanos longest = std::exchange(type.longest, -1);
    for (auto& [recording, watch] : watches_) {
      if (longest > (watch.longest ? watch.longest->second : -1) && watch.pattern.matches(type.name))
        watch.longest = {type.name, longest};
    }
  }
}

std::optional<std::pair<std::string, Nanos>> EventCollector::take_longest(int64_t recording) {
  const auto watch = watches_.find(recording);
  return watch != watches_.end() ? std::exchange(watch->second.longest, std::nullopt) : std::nullopt;
}

std::vector<std::string> EventCollector::unmatched_patterns() {
  std::vector<std::string> unmatched;
  for (const std::string& pattern : patterns_) {
    const EventRule rule = rule_of({pattern}, 0);
    if (pattern != "*" && std::ranges::none_of(context_->types.all(), [&](const auto& type) {
          return rule.matches(type.second.name);
        }))
      unmatched.push_back(pattern);
  }
  return unmatched;
}

}  // namespace nfr::jfr
