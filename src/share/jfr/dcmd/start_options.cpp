#include <fmt/format.h>

#include <algorithm>

#include "jfr/dcmd/idle_options.hpp"
#include "jfr/dcmd/options.hpp"
#include "jfr/dcmd/outlet_syntax.hpp"
#include "jfr/dcmd/views.hpp"
#include "jfr/recorder/hook_options.hpp"
#include "jfr/recorder/settings_file.hpp"
#include "jfr/recorder/source_kind.hpp"
#include "utilities/text.hpp"

namespace nfr::dcmd {
namespace {

constexpr uint64_t kDefaultMaxSize = 250 * kMegabyte;
constexpr uint64_t kMinSizeLimit = 64 * kKilobyte;

// The other options of the JDK's own settings files.
constexpr std::string_view kJvmSettingsOptions[] = {"gc",
                                                    "allocation-profiling",
                                                    "compiler",
                                                    "exceptions",
                                                    "memory-leaks",
                                                    "thread-dump",
                                                    "class-loading",
                                                    "locking-threshold",
                                                    "file-threshold",
                                                    "socket-threshold",
                                                    "method-timing",
                                                    "method-trace"};

// Those of them that steer events which nfr has too, where the settings file defines them.
constexpr std::string_view kHookSettingsOptions[] = {"allocation-profiling", "locking-threshold",
                                                     "file-threshold", "socket-threshold"};

// `zero` is what 0 stands for.
auto time_of_at_least(Nanos least, Nanos zero) {
  return [=](const std::string& text) -> Result<Nanos> {
    Result<Nanos> time = parse_duration(text);
    if (time && *time == 0) return zero;
    if (time && *time < least)
      return Error{fmt::format("'{}' is less than {}", printable(text), exact_duration(least))};
    return time;
  };
}

Result<uint64_t> parse_max_size(const std::string& text) {
  Result<uint64_t> size = parse_size(text);
  if (size && *size > 0 && *size < kMinSizeLimit)
    return Error{fmt::format("'{}' is less than 64k", printable(text))};
  return size;
}

Result<double> parse_percentage(std::string_view text) {
  const double percent =
      text.ends_with('%') ? parse_number<double>(trim(text.substr(0, text.size() - 1))).value_or(0) : 0;
  if (percent > 0 && percent < 1e9) return percent / 100;
  return Error{fmt::format("'{}' is not a percentage such as 80%", printable(text))};
}

Result<uint64_t> parse_count(const std::string& text) {
  if (const uint64_t count = parse_number<uint64_t>(text).value_or(0); count > 0) return count;
  return Error{fmt::format("'{}' is not a number from 1 up", printable(text))};
}

// What the options say of the settings, which are put together afterwards.
struct SettingsChoice {
  std::vector<std::string> files;
  bool wall = false;
  // Empty for one that is not given.
  std::array<std::string, std::size(jfr::kHookOptions)> hooks;
};

Syntax start_syntax(jfr::RecordingOptions& options, SettingsChoice& settings) {
  Syntax syntax;
  syntax.add_text("name", "What the other commands call it (default: its id)", options.name);
  syntax.add_repeatable("settings", "default (20 ms samples), profile (10 ms), none, or a .jfc file",
                        settings.files);
  syntax.add_parsed("source", jfr::kSourceHelp, options.source, jfr::parse_source_kind);
  syntax.add_flag("wall", "Also record where each thread waits (default: false)", settings.wall);
  for (size_t index = 0; index < settings.hooks.size(); index++)
    syntax.add_flag_with_value(std::string(jfr::kHookOptions[index].name),
                               std::string(jfr::kHookOptions[index].help), settings.hooks[index]);
  syntax.add_parsed("delay", "Wait this long before starting", options.delay, time_of_at_least(kSecond, 0));
  syntax.add_parsed("duration", "Stop and write the file after this long", options.duration,
                    time_of_at_least(kSecond, kForever));
  syntax.add_flag("disk", "Keep the data on disk, not in memory (default: true)", options.disk);
  syntax.add_text("filename", "Write it here when it ends; %p is the process id, %t the time",
                  options.filename);
  syntax.add_parsed("maxage", "Drop data older than this", options.max_age,
                    time_of_at_least(kSecond, kForever));
  syntax.add_parsed("maxsize", "Drop the oldest data above this size (default: 250m if no other limit)",
                    options.max_size, parse_max_size);
  syntax.add_parsed("flush-interval", "The most that a killed recorder loses (default: 1s)",
                    options.flush_interval, time_of_at_least(10 * kMillisecond, kHour));
  syntax.add_flag("dumponexit", "Write it when the program exits (default: true if it has a filename)",
                  options.dump_on_exit);
  syntax.add_repeatable("report-on-exit", "Print this view when the program exits", options.reports_on_exit);
  jfr::TriggerOptions& triggers = options.triggers;
  syntax.add_parsed("trigger-cpu", "Dump when CPU stays above this; 100% is one processor",
                    triggers.cpu_above, parse_percentage);
  syntax.add_parsed("trigger-rss", "Dump when resident memory stays above this size", triggers.resident_above,
                    parse_size);
  syntax.add_text("trigger-event", "Dump after an application event of this name or glob", triggers.event);
  syntax.add_parsed("trigger-slower", "Only after one that took this long", triggers.event_slower_than,
                    parse_duration);
  syntax.add_parsed("trigger-duration", "How long CPU or memory must stay there (default: 10s)",
                    triggers.for_at_least, parse_duration);
  syntax.add_parsed("trigger-cooldown", "The least time between two such dumps (default: 5m)",
                    triggers.cool_down, parse_duration);
  syntax.add_parsed("trigger-maxfiles", "The most such dumps (default: 5)", triggers.most_files, parse_count);
  add_outlet_options(syntax, options);
  syntax.add_jvm_only({"path-to-gc-roots"});
  return syntax;
}

Status check_and_complete(jfr::RecordingOptions& options, const Syntax& syntax,
                          std::vector<std::string>& notes) {
  if (parse_number<int64_t>(options.name))
    return Error{"name: it cannot be a number, which would be taken for an id"};
  if (!options.filename.empty() && !syntax.was_given("dumponexit")) options.dump_on_exit = true;
  if (!options.filename.empty() && !options.dump_on_exit && options.duration == kForever) {
    return Error{"filename would never be written: it needs a duration, or dumponexit=true"};
  }
  if (!options.disk && syntax.was_given("flush-interval")) return Error{"flush-interval needs disk=true"};
  options.may_do_without_disk = !syntax.was_given("disk");
  for (const char* name : {"trigger-duration", "trigger-cooldown", "trigger-maxfiles"}) {
    if (syntax.was_given(name) && !options.triggers.any())
      return Error{fmt::format("{} needs trigger-cpu, trigger-rss or trigger-event", name)};
  }
  if (syntax.was_given("trigger-slower") && options.triggers.event.empty())
    return Error{"trigger-slower needs trigger-event"};
  if (syntax.was_given("trigger-duration") && options.triggers.cpu_above == 0 &&
      options.triggers.resident_above == 0)
    notes.emplace_back("trigger-duration has no effect on trigger-event. trigger-slower is for that.");
  for (const std::string& view : options.reports_on_exit) {
    if (const Status known = check_view(view); !known)
      return Error{"report-on-exit: " + known.error().message};
  }
  if (options.disk && options.duration == kForever && !syntax.was_given("maxage") &&
      !syntax.was_given("maxsize")) {
    options.max_size = kDefaultMaxSize;
  }
  return {};
}

Status set_file_option(std::vector<jfr::SettingsFile>& files, const Argument& argument, const Syntax& syntax,
                       std::vector<std::string>& notes) {
  std::vector<std::string_view> names;
  bool known = false;
  for (jfr::SettingsFile& file : files) {
    std::ranges::copy(file.option_names(), std::back_inserter(names));
    if (!file.has_option(argument.key)) continue;
    known = true;
    if (const Status set = file.set_option(argument.key, argument.value); !set)
      return Error{argument.key + ": " + set.error().message};
  }
  if (known && std::ranges::count(kHookSettingsOptions, argument.key) > 0) return {};
  if (std::ranges::find(kJvmSettingsOptions, argument.key) != std::end(kJvmSettingsOptions)) {
    notes.push_back(jvm_only_note(argument.key));
    return {};
  }
  if (known) return {};
  if (is_configuration_option(argument.key)) {
    return Error{fmt::format("{} is an option of {} and JFR.configure", argument.key, kOptionsFlag)};
  }
  return syntax.unknown(argument.key, names);
}

// An event of the JVM's is passed over. A slip of the finger is not.
Status set_event(jfr::Settings& settings, const Argument& argument, std::vector<std::string>& notes) {
  const std::string_view key = std::string_view(argument.key).substr(argument.key.starts_with('+') ? 1 : 0);
  const std::string_view event = key.substr(0, key.find('#'));
  if (event.starts_with("jdk.") && !jfr::Settings::resembles_an_event(event)) {
    notes.push_back(jvm_only_note(argument.key));
    return {};
  }
  const Status set = settings.set(argument.key.substr(0, argument.key.find('#')),
                                  key.substr(event.size() + 1), argument.value);
  return set ? set : Error{printable(argument.key) + ": " + set.error().message};
}

Result<jfr::Settings> make_settings(const SettingsChoice& choice, const std::vector<Argument>& changes,
                                    const std::string& directory, const Syntax& syntax,
                                    std::vector<std::string>& notes) {
  std::vector<jfr::SettingsFile> files;
  for (const std::string& name : choice.files) {
    Result<jfr::SettingsFile> file = jfr::SettingsFile::open(name, directory);
    if (!file) return file.error();
    files.push_back(std::move(*file));
  }
  const auto names_an_event = [](const Argument& change) {
    return change.key.find('#') != std::string::npos;
  };
  for (const Argument& change : changes) {
    if (const Status set = names_an_event(change) ? Status() : set_file_option(files, change, syntax, notes);
        !set)
      return set.error();
  }
  jfr::Settings settings = jfr::Settings::minimal();
  for (const jfr::SettingsFile& file : files) {
    if (const Status applied = file.apply_to(settings); !applied) return applied.error();
  }
  if (syntax.was_given("wall"))
    static_cast<void>(settings.set("nfr.WallClockSample", "enabled", choice.wall ? "true" : "false"));
  for (size_t index = 0; index < choice.hooks.size(); index++) {
    const jfr::HookOption& option = jfr::kHookOptions[index];
    if (choice.hooks[index].empty()) continue;
    if (const Result<bool> set = apply_hook_option(option, choice.hooks[index], settings); !set)
      return Error{fmt::format("{}: {}", option.name, set.error().message)};
  }
  for (const Argument& change : changes) {
    if (const Status set = names_an_event(change) ? set_event(settings, change, notes) : Status(); !set)
      return set.error();
  }
  std::ranges::move(idle_event_settings(changes, settings), std::back_inserter(notes));
  if (syntax.was_given("wall") && choice.wall != (settings.wall_period() != 0))
    notes.emplace_back("wall has no effect, since a setting of nfr.WallClockSample overrides it.");
  if (settings.sampling_interval() == 0)
    notes.emplace_back("These settings take no samples: jdk.ExecutionSample is off.");
  return settings;
}

}  // namespace

Result<jfr::RecordingOptions> parse_start(const std::vector<Argument>& arguments,
                                          const std::string& directory, std::vector<std::string>& notes) {
  jfr::RecordingOptions options;
  SettingsChoice choice;
  std::vector<Argument> changes;
  Syntax syntax = start_syntax(options, choice);
  if (const Status parsed = syntax.parse(arguments, notes, &changes); !parsed) return parsed.error();
  options.has_usual_interval =
      choice.files.empty() && std::ranges::none_of(changes, [](const Argument& change) {
        return change.key == "method-profiling" || change.key.ends_with("ExecutionSample#period");
      });
  if (choice.files.empty()) choice.files.emplace_back("default");
  const Result<jfr::Settings> settings = make_settings(choice, changes, directory, syntax, notes);
  if (!settings) return settings.error();
  options.settings = *settings;
  options.insists_on_hooks =
      settings->needs_hooks() && std::ranges::any_of(choice.hooks, [](const std::string& value) {
        return !value.empty() && value != "false" && value != "off";
      });
  if (const Status consistent = check_and_complete(options, syntax, notes); !consistent)
    return consistent.error();
  if (const Status complete = complete_outlet_options(options, syntax, directory); !complete)
    return complete.error();
  return options;
}

std::string start_help() {
  jfr::RecordingOptions options;
  SettingsChoice settings;
  return start_syntax(options, settings).help() +
         "  method-profiling     off, normal, high or max; or any option of the settings file\n"
         "  EVENT#SETTING        As in jdk.ExecutionSample#period=5ms or http.*#threshold=10ms\n";
}

}  // namespace nfr::dcmd
