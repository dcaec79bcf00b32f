#include "jfr/dcmd/idle_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jfr/metadata/types.hpp"
#include "jfr/recorder/hook_options.hpp"
#include "utilities/text.hpp"

namespace nfr::dcmd {
namespace {

// Null for an event of the program's or of the JVM's.
const jfr::TypeDescriptor* own_event_named(std::string_view name) {
  for (const jfr::TypeDescriptor& type : jfr::known_types()) {
    const bool matches = type.name == name || (type.name.substr(type.name.rfind('.') + 1) == name &&
                                               !jfr::Settings::needs_whole_name(type.id));
    if (matches && type.kind == jfr::TypeDescriptor::Kind::kEvent) return &type;
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> idle_event_settings(const std::vector<Argument>& changes,
                                             const jfr::Settings& settings) {
  const auto is_given = [&](const std::string& key) {
    return std::ranges::find(changes, key, &Argument::key) != changes.end();
  };
  std::vector<std::string> notes;
  for (const Argument& change : changes) {
    const size_t hash = change.key.find('#');
    const std::string event = change.key.substr(0, hash);
    const jfr::TypeDescriptor* type = own_event_named(event);
    if (hash == std::string::npos || type == nullptr) continue;
    const std::string setting = change.key.substr(hash + 1);
    const bool is_own = jfr::Settings::has(type->name, setting);
    if (!is_own && (setting == "stackTrace" || setting == "threshold" || setting == "throttle")) {
      notes.push_back(jvm_only_note(change.key));
    } else if (is_own && setting != "enabled" && !settings[type->id].enabled &&
               !is_given(event + "#enabled")) {
      notes.push_back(fmt::format("{0}#{1} has no effect, since the event is off. Add {0}#enabled=true.",
                                  printable(event), setting));
    }
  }
  return notes;
}

std::vector<std::string> idle_start_options(const jfr::RecordingOptions& options,
                                            const jfr::RecorderAbilities& recorder,
                                            const jfr::RecorderConfiguration& configuration) {
  std::vector<std::string> notes;
  if (options.source != jfr::SourceKind::kAutomatic && options.source != recorder.source) {
    notes.push_back(fmt::format(
        "source={0} has no effect here: this recorder samples with the {1} source, and keeps it. To choose, "
        "start the program with `nfr -XX:StartFlightRecording:source={0} PROGRAM`.",
        name_of(options.source), name_of(recorder.source)));
  }
  if (options.settings.sampling_interval() != 0 && !configuration.sample_threads) {
    notes.emplace_back("This recording takes no CPU samples, since samplethreads is false.");
  } else if (options.settings.sampling_interval() != 0 && recorder.source == jfr::SourceKind::kProc) {
    notes.emplace_back("This recording takes no CPU samples, since its source is proc.");
  }
  if (options.settings.wall_period() != 0 && !recorder.samples_waits)
    notes.emplace_back("wall has no effect here: it is not implemented on this platform.");
  if (options.settings.needs_hooks() && !recorder.hook_obstacle.empty())
    notes.push_back(jfr::why_no_hooks(recorder.hook_obstacle));
  if (!options.reports_on_exit.empty() && !recorder.has_standard_output) {
    notes.emplace_back(
        "report-on-exit has no effect here: this recorder has no standard output. Use JFR.view instead.");
  }
  if (!options.disk && options.max_size > configuration.memory_size) {
    notes.push_back(fmt::format("maxsize has no effect here: with disk=false, memorysize keeps only {}.",
                                format_size(configuration.memory_size)));
  }
  return notes;
}

}  // namespace nfr::dcmd
