#include "jfr/recorder/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jfr/metadata/types.hpp"
#include "utilities/event_names.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

constexpr Nanos kMinSamplingInterval = 100 * kMicrosecond;
constexpr Nanos kMaxSamplingInterval = kHour;
constexpr Nanos kMinPeriod = 10 * kMillisecond;

Result<const TypeDescriptor*> find_event(std::string_view name) {
  std::vector<std::string_view> names;
  for (const TypeDescriptor& type : known_types()) {
    if (type.kind != TypeDescriptor::Kind::kEvent) continue;
    const std::string_view short_name = type.name.substr(type.name.rfind('.') + 1);
    if (type.name == name || short_name == name) return &type;
    names.push_back(name.find('.') == std::string_view::npos ? short_name : type.name);
  }
  return Error{fmt::format("there is no event '{}'{}", printable(name), suggestion(name, names))};
}

Status set_period(TypeId event, EventSetting& setting, std::string_view value) {
  const bool at_begin = value == "beginChunk" || value == "everyChunk";
  const bool at_end = value == "endChunk" || value == "everyChunk";
  const bool is_sample = event == TypeId::kExecutionSample || event == TypeId::kWallClockSample;
  const bool untimed = !is_sample && (at_begin || at_end || value == "infinity");
  const Result<Nanos> period = untimed ? kForever : parse_duration(value);
  if (!period) return period.error();
  if (event == TypeId::kExecutionSample && *period < kMinSamplingInterval) {
    return Error{fmt::format("the sampling interval must be at least {}, not {}",
                             exact_duration(kMinSamplingInterval), exact_duration(*period))};
  }
  setting = {
      setting.enabled, at_begin, at_end,
      event == TypeId::kExecutionSample ? *period : std::max(*period, is_sample ? kMillisecond : kMinPeriod)};
  return {};
}

}  // namespace

std::string EventSetting::period_text() const {
  if (period != kForever) return exact_duration(period);
  return at_chunk_begin && at_chunk_end ? "everyChunk"
         : at_chunk_begin               ? "beginChunk"
         : at_chunk_end                 ? "endChunk"
                                        : "";
}

Settings::Settings() {
  for (const TypeDescriptor& type : known_types()) {
    if (type.kind != TypeDescriptor::Kind::kEvent) continue;
    EventSetting& setting = events_[static_cast<size_t>(type.id)];
    setting.enabled = type.defaults.enabled;
    if (!type.defaults.period.empty()) static_cast<void>(set_period(type.id, setting, type.defaults.period));
  }
}

Settings Settings::off() {
  Settings settings;
  for (EventSetting& event : settings.events_) event.enabled = false;
  settings.application_.clear();
  return settings;
}

Settings Settings::minimal() {
  Settings settings;
  for (const TypeDescriptor& type : known_types())
    settings.events_[static_cast<size_t>(type.id)].enabled = type.defaults.fixed;
  return settings;
}

bool Settings::has(std::string_view event, std::string_view setting) {
  for (const TypeDescriptor& type : known_types()) {
    if (type.kind != TypeDescriptor::Kind::kEvent || type.name != event) continue;
    return (setting == "enabled" && !type.defaults.fixed) ||
           (setting == "period" && !type.defaults.period.empty());
  }
  return false;
}

bool Settings::resembles_an_event(std::string_view name) {
  return find_event(name) || std::ranges::any_of(known_types(), [&](const TypeDescriptor& type) {
           return type.kind == TypeDescriptor::Kind::kEvent &&
                  edit_distance(name.substr(0, 100), type.name) <= 2;
         });
}

bool Settings::is_misspelt(std::string_view event, std::string_view setting) {
  if (!find_event(event)) return resembles_an_event(event);
  return std::ranges::any_of(std::array{"enabled", "period"}, [&](std::string_view known) {
    return setting != known && has(event, known) && edit_distance(setting.substr(0, 100), known) <= 2;
  });
}

bool Settings::is_for_application(std::string_view event) {
  if (event.empty() || is_reserved_event_name(event) || event.starts_with("com.oracle.")) return false;
  if (event.find_first_of("*?") != std::string_view::npos) return true;
  return !resembles_an_event(event) && std::ranges::none_of(known_types(), [&](const TypeDescriptor& type) {
    return type.kind == TypeDescriptor::Kind::kEvent &&
           edit_distance(event.substr(0, 100), type.name.substr(type.name.find('.') + 1)) <= 2;
  });
}

Status Settings::set_for_application(std::string_view event, std::string_view setting,
                                     std::string_view value) {
  Result<ApplicationSetting> parsed = ApplicationSetting::parse(event, setting, value);
  if (!parsed) return parsed.error();
  std::vector<ApplicationSetting>& settings = application_.front();
  std::erase_if(settings, [&](const ApplicationSetting& earlier) {
    return earlier.pattern == parsed->pattern && earlier.name == parsed->name;
  });
  if (settings.size() == ApplicationSetting::kMaxInRecording)
    return Error{fmt::format("a recording takes {} settings of application events. A glob can stand for many",
                             settings.size())};
  settings.push_back(std::move(*parsed));
  return {};
}

void Settings::merge(const Settings& other) {
  application_.insert(application_.end(), other.application_.begin(), other.application_.end());
  for (size_t id = 0; id < events_.size(); id++) {
    EventSetting& ours = events_[id];
    const EventSetting& theirs = other.events_[id];
    if (!theirs.enabled) continue;
    ours = !ours.enabled
               ? theirs
               : EventSetting{true, ours.at_chunk_begin || theirs.at_chunk_begin,
                              ours.at_chunk_end || theirs.at_chunk_end, std::min(ours.period, theirs.period)};
  }
}

Nanos Settings::sampling_interval() const {
  const EventSetting& samples = (*this)[TypeId::kExecutionSample];
  // The JDK's settings turn sampling off with a period of 999 days.
  return samples.enabled && samples.period <= kMaxSamplingInterval ? samples.period : 0;
}

Nanos Settings::wall_period() const {
  const EventSetting& samples = (*this)[TypeId::kWallClockSample];
  return samples.enabled && samples.period <= kMaxSamplingInterval ? samples.period : 0;
}

Status Settings::set(std::string_view event, std::string_view setting, std::string_view value) {
  const bool is_marked = event.starts_with('+');
  if (is_marked) event.remove_prefix(1);
  if (is_for_application(event) || (is_marked && !is_reserved_event_name(event)))
    return set_for_application(event, setting, value);
  const Result<const TypeDescriptor*> found = find_event(event);
  if (!found) return found.error();
  const TypeDescriptor& type = **found;
  EventSetting& target = events_[static_cast<size_t>(type.id)];
  std::vector<std::string_view> known = {"enabled"};
  if (!type.defaults.period.empty()) known.emplace_back("period");

  if (setting == "period" && known.size() > 1) return set_period(type.id, target, trim(value));
  // These are the JDK's, and change nothing in the events that native code has.
  if (setting == "stackTrace" || setting == "threshold") return {};
  if (setting != "enabled") {
    return Error{
        fmt::format("{} has no setting '{}'{}", type.name, printable(setting), suggestion(setting, known))};
  }
  const Result<bool> enabled = parse_boolean(value);
  if (!enabled) return enabled.error();
  if (type.defaults.fixed && !*enabled) {
    return Error{fmt::format("{} cannot be turned off: a recording would mislead without it", type.name)};
  }
  target.enabled = *enabled;
  return {};
}

Status Settings::apply(std::string_view assignment) {
  const size_t hash = assignment.find('#');
  const size_t equals = assignment.find('=', hash);
  if (equals == std::string_view::npos) {
    return Error{
        fmt::format("'{}' is not EVENT#SETTING=VALUE, as in jdk.CPULoad#period=5s", printable(assignment))};
  }
  return set(assignment.substr(0, hash), assignment.substr(hash + 1, equals - hash - 1),
             assignment.substr(equals + 1));
}

}  // namespace nfr::jfr
