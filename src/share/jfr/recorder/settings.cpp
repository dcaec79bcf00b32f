#include "jfr/recorder/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jfr/metadata/types.hpp"
#include "jfr/recorder/counter_options.hpp"
#include "utilities/event_names.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

constexpr Nanos kMinSamplingInterval = 100 * kMicrosecond;
constexpr Nanos kMaxSamplingInterval = kHour;
constexpr Nanos kMinPeriod = 10 * kMillisecond;

constexpr int64_t kDefaultSampleRate = 300;

struct HookedEvent {
  TypeId event;
  HookSetting setting;
  std::string_view limit_name;
  int64_t default_limit;
};
constexpr HookedEvent kHookedEvents[] = {
    {TypeId::kObjectAllocationSample, HookSetting::kSampleBytes, "bytes", 512 * kKilobyte},
    {TypeId::kJavaMonitorEnter, HookSetting::kLockWait, "threshold", kMillisecond},
    {TypeId::kFileRead, HookSetting::kFileRead, "threshold", 10 * kMillisecond},
    {TypeId::kFileWrite, HookSetting::kFileWrite, "threshold", 10 * kMillisecond},
    {TypeId::kFileForce, HookSetting::kFileSync, "threshold", 10 * kMillisecond},
    {TypeId::kSocketRead, HookSetting::kSocketRead, "threshold", 10 * kMillisecond},
    {TypeId::kSocketWrite, HookSetting::kSocketWrite, "threshold", 10 * kMillisecond}};

// Empty for an event that has no limit.
std::string_view limit_name_of(TypeId event) {
  if (is_counter_sample(event)) return "every";
  const auto* found = std::ranges::find(kHookedEvents, event, &HookedEvent::event);
  return found != std::end(kHookedEvents) ? found->limit_name : "";
}

// Besides `enabled`.
std::vector<std::string_view> setting_names_of(const TypeDescriptor& type) {
  std::vector<std::string_view> names;
  if (!type.defaults.period.empty()) names.emplace_back("period");
  if (!limit_name_of(type.id).empty()) names.push_back(limit_name_of(type.id));
  if (type.id == TypeId::kObjectAllocationSample) names.emplace_back("throttle");
  return names;
}

bool may_be_meant(const TypeDescriptor& type, std::string_view name) {
  return type.kind == TypeDescriptor::Kind::kEvent &&
         (!Settings::needs_whole_name(type.id) || is_reserved_event_name(name));
}

Status set_limit(EventSetting& setting, std::string_view name, std::string_view value) {
  if (name == "throttle") {
    const Result<ApplicationSetting> rate = ApplicationSetting::parse("*", name, value);
    // The JDK's files turn the samples off so.
    if (!rate && value.starts_with("0/")) setting.limit = kForever;
    if (!rate) return value.starts_with("0/") ? Status() : rate.error();
    setting.rate =
        rate->value == 0 ? 0 : std::clamp<int64_t>(rate->value * kSecond / rate->window, 1, kSecond);
  } else if (name == "every") {
    constexpr int64_t kMaxCount = int64_t{1} << 40;
    const int64_t count = parse_number<int64_t>(value).value_or(0);
    if (count < 1 || count > kMaxCount)
      return Error{fmt::format("the count between two samples must be from 1 to {}, not '{}'", kMaxCount,
                               printable(value))};
    setting.limit = count;
  } else if (name == "bytes") {
    const Result<uint64_t> size = parse_size(value);
    if (!size) return size.error();
    if (*size == 0 || *size > kGigabyte) return Error{"the bytes between two samples must be from 1 to 1g"};
    setting.limit = static_cast<int64_t>(*size);
  } else {
    const Result<Nanos> time = value == "infinity" || value == "off" ? kForever : parse_duration(value);
    if (!time) return time.error();
    setting.limit = *time;
  }
  return {};
}

Result<const TypeDescriptor*> find_event(std::string_view name) {
  std::vector<std::string_view> names;
  for (const TypeDescriptor& type : known_types()) {
    if (!may_be_meant(type, name)) continue;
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
  for (const HookedEvent& hooked : kHookedEvents)
    events_[static_cast<size_t>(hooked.event)].limit = hooked.default_limit;
  for (const CounterOption& counter : kCounterOptions)
    events_[static_cast<size_t>(counter.event)].limit = counter.default_period;
  events_[static_cast<size_t>(TypeId::kObjectAllocationSample)].rate = kDefaultSampleRate;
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

bool Settings::needs_whole_name(TypeId event) { return is_from_hooks(event) || is_counter_sample(event); }

HookSettings Settings::hooks() const {
  HookSettings hooks{};
  for (const HookedEvent& hooked : kHookedEvents) {
    const EventSetting& setting = (*this)[hooked.event];
    if (!setting.enabled || setting.limit > kDay) continue;
    hooks[static_cast<size_t>(hooked.setting)] = std::max<int64_t>(setting.limit, 1);
    if (hooked.setting == HookSetting::kSampleBytes)
      hooks[static_cast<size_t>(HookSetting::kSampleRate)] = setting.rate;
  }
  return hooks;
}

std::vector<std::pair<std::string_view, std::string>> Settings::values_of(TypeId event) const {
  const EventSetting& setting = (*this)[event];
  std::vector<std::pair<std::string_view, std::string>> values;
  if (std::string period = setting.period_text(); !period.empty())
    values.emplace_back("period", std::move(period));
  if (limit_name_of(event) == "threshold")
    values.emplace_back("threshold", setting.limit == kForever ? "infinity" : exact_duration(setting.limit));
  if (limit_name_of(event) == "every") values.emplace_back("every", std::to_string(setting.limit));
  if (limit_name_of(event) == "bytes" && setting.limit != kForever) {
    values.emplace_back("bytes", std::to_string(setting.limit));
    values.emplace_back("throttle", setting.rate == 0 ? "off" : fmt::format("{}/s", setting.rate));
  }
  return values;
}

bool Settings::has(std::string_view event, std::string_view setting) {
  for (const TypeDescriptor& type : known_types()) {
    if (type.kind != TypeDescriptor::Kind::kEvent || type.name != event) continue;
    return (setting == "enabled" && !type.defaults.fixed) ||
           std::ranges::count(setting_names_of(type), setting) > 0;
  }
  return false;
}

bool Settings::resembles_an_event(std::string_view name) {
  return find_event(name) || std::ranges::any_of(known_types(), [&](const TypeDescriptor& type) {
           return may_be_meant(type, name) && edit_distance(name.substr(0, 100), type.name) <= 2;
         });
}

bool Settings::is_misspelt(std::string_view event, std::string_view setting) {
  if (!find_event(event)) return resembles_an_event(event);
  return std::ranges::any_of(
      std::array{"enabled", "period", "threshold", "throttle"}, [&](std::string_view known) {
        return setting != known && has(event, known) && edit_distance(setting.substr(0, 100), known) <= 2;
      });
}

bool Settings::is_for_application(std::string_view event) {
  if (event.empty() || is_reserved_event_name(event) || event.starts_with("com.oracle.")) return false;
  if (event.find_first_of("*?") != std::string_view::npos) return true;
  return !resembles_an_event(event) && std::ranges::none_of(known_types(), [&](const TypeDescriptor& type) {
    return may_be_meant(type, event) &&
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
               : EventSetting{true,
                              ours.at_chunk_begin || theirs.at_chunk_begin,
                              ours.at_chunk_end || theirs.at_chunk_end,
                              std::min(ours.period, theirs.period),
                              std::min(ours.limit, theirs.limit),
                              ours.rate == 0 || theirs.rate == 0 ? 0 : std::max(ours.rate, theirs.rate)};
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
  std::vector<std::string_view> known = setting_names_of(type);
  if (std::ranges::count(known, setting) > 0)
    return setting == "period" ? set_period(type.id, target, trim(value))
                               : set_limit(target, setting, trim(value));
  known.insert(known.begin(), "enabled");
  // These are the JDK's, and change nothing in the events that native code has.
  if (setting == "stackTrace" || setting == "threshold" || (setting == "throttle" && is_from_hooks(type.id)))
    return {};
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
