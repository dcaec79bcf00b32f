#pragma once

#include <array>

#include "jfr/metadata/events.hpp"
#include "jfr/recorder/application_settings.hpp"
#include "runtime/agent/hook_settings.hpp"
#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr::jfr {

struct EventSetting {
  bool enabled = false;
  bool at_chunk_begin = false;
  bool at_chunk_end = false;
  Nanos period = kForever;
  // Of an event that comes from a hook: its threshold in nanoseconds, or the bytes between its samples.
  // Of a counter's, the count between them.
  int64_t limit = 0;
  // Of heap samples: how many a second at most; 0 for any number.
  int64_t rate = 0;

  // As a setting's value: "beginChunk", "20 ms". Empty for an event that is not periodic.
  std::string period_text() const;
};

class Settings {
 public:
  // The schema's defaults.
  Settings();
  // Only what cannot be turned off, and the program's own events.
  static Settings minimal();
  // Not even that: for the time when nothing is being recorded.
  static Settings off();
  // Whether the event exists and the setting can be changed.
  static bool has(std::string_view event, std::string_view setting);

  // Whether it is the name of an event, but for a slip of two letters at most.
  static bool resembles_an_event(std::string_view name);
  // Whether either name is such a slip, rather than one that only a JVM knows.
  static bool is_misspelt(std::string_view event, std::string_view setting);

  // Whether it is none of the recorder's or the JVM's names, nor close to one.
  static bool is_for_application(std::string_view event);

  // Afterwards it records all that either did, at the shorter period.
  void merge(const Settings& other);

  const EventSetting& operator[](TypeId event) const { return events_[static_cast<size_t>(event)]; }
  // 0 when samples are turned off.
  Nanos sampling_interval() const;
  // 0 when wall-clock samples are.
  Nanos wall_period() const;

  // All 0 if no event needs the agent's hooks.
  HookSettings hooks() const;
  bool needs_hooks() const { return hooks() != kHooksOff; }
  // The events of hooks and counters answer only to that, so that they take no name from a program's own.
  static bool needs_whole_name(TypeId event);
  static bool is_from_hooks(TypeId event) {
    return event >= TypeId::kObjectAllocationSample && event <= TypeId::kSocketWrite;
  }
  // Those besides `enabled`, as names and values that set() takes.
  std::vector<std::pair<std::string_view, std::string>> values_of(TypeId event) const;

  // For each recording, in the order in which they were given.
  const std::vector<std::vector<ApplicationSetting>>& application() const { return application_; }

  // Not even to turn them off, which would keep another recorder from them.
  void leave_application_events_alone() { application_.clear(); }
  // `event` may be a glob.
  Status set_for_application(std::string_view event, std::string_view setting, std::string_view value);
  // The event's name may lack its package. With a '+' in front, it is the program's own whatever it
  // resembles.
  Status set(std::string_view event, std::string_view setting, std::string_view value);
  // EVENT#SETTING=VALUE.
  Status apply(std::string_view assignment);

 private:
  std::array<EventSetting, kTypeIdLimit> events_;
  std::vector<std::vector<ApplicationSetting>> application_{1};
};

}  // namespace nfr::jfr
