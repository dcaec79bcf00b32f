#include "jfr/dcmd/commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "jfr/dcmd/idle_options.hpp"
#include "jfr/dcmd/options.hpp"
#include "jfr/dcmd/views.hpp"
#include "jfr/metadata/types.hpp"
#include "jfr/recorder/hook_options.hpp"
#include "utilities/calendar.hpp"
#include "utilities/text.hpp"

namespace nfr::dcmd {
namespace {

using jfr::Recording;
using os::ControlReply;
using enum ControlReply::Outcome;

struct Request {
  std::vector<Argument> arguments;
  jfr::RecordingControl& control;
  ProcessId process;
  // The command describes its options and does nothing.
  bool wants_help;
  std::vector<std::string> notes;

  // The reply, if there is no more to do.
  std::optional<ControlReply> parse(Syntax& syntax, std::vector<Argument>* rest = nullptr) {
    if (wants_help) return ControlReply{kDone, syntax.help()};
    const Status parsed = syntax.parse(arguments, notes, rest);
    return parsed ? std::nullopt : std::optional(ControlReply{kWrongUsage, parsed.error().message});
  }
};

std::string compact_size(uint64_t bytes) {
  std::string text = format_size(bytes);
  std::erase(text, ' ');
  return text;
}

// Null for an empty name.
Result<const Recording*> find_recording(const Request& request, const std::string& name) {
  if (name.empty()) return nullptr;
  std::vector<std::string_view> names;
  for (const Recording& recording : request.control.recordings()) {
    if (recording.options.name == name || std::to_string(recording.id) == name) return &recording;
    names.emplace_back(recording.options.name);
  }
  return Error{fmt::format("Could not find recording {}{}.\n\nUse JFR.check to list the recordings.",
                           printable(name), suggestion(name, names))};
}

ControlReply write(std::string_view verb, const Recording* recording, const jfr::Chunks& chunks,
                   const std::string& path) {
  const Result<jfr::DumpOutcome> dumped = jfr::write_dump(chunks, path);
  if (!dumped)
    return {kFailed, fmt::format("Could not write {}: {}", printable(path), dumped.error().message)};
  return {kDone,
          fmt::format("{} recording{}, {} written to:\n\n{}{}", verb,
                      recording != nullptr ? fmt::format(" \"{}\"", printable(recording->options.name)) : "",
                      format_size(dumped->size), printable(path), describe_missing(*dumped))};
}

ControlReply start(Request& request) {
  if (request.wants_help) return {kDone, start_help()};
  auto options = parse_start(request.arguments, request.control.working_directory(), request.notes);
  if (!options) return {kWrongUsage, "Could not start recording: " + options.error().message};
  if (const std::string obstacle = request.control.abilities().hook_obstacle;
      options->insists_on_hooks && !obstacle.empty())
    return {kFailed, "Could not start recording: " + jfr::why_no_hooks(obstacle)};
  const Result<const Recording*> recording = request.control.start(*options);
  if (!recording) return {kFailed, "Could not start recording: " + recording.error().message};
  std::ranges::move(
      idle_start_options(*options, request.control.abilities(), request.control.configuration()),
      std::back_inserter(request.notes));
  const std::string outlets = request.control.describe_outlets(**recording);
  return {kDone, describe_start(**recording, request.process) + (outlets.empty() ? "" : "\n\n") + outlets};
}

std::string describe(const Recording& recording, const std::string& outlets, bool verbose) {
  const jfr::RecordingOptions& options = recording.options;
  std::string text = fmt::format("Recording {}: name={}", recording.id, printable(options.name));
  if (options.duration != kForever) text += " duration=" + exact_duration(options.duration, "");
  if (options.max_size != 0) text += " maxsize=" + compact_size(options.max_size);
  if (options.max_age != kForever) text += " maxage=" + exact_duration(options.max_age, "");
  constexpr const char* kStates[] = {"delayed", "running", "stopped"};
  text += fmt::format(" ({})\n", kStates[static_cast<int>(recording.state)]);
  for (const std::string_view line : split(outlets, "\n")) text += fmt::format("  {}\n", line);
  for (const jfr::TypeDescriptor& type : jfr::known_types()) {
    if (!verbose || type.kind != jfr::TypeDescriptor::Kind::kEvent) continue;
    const jfr::EventSetting& setting = options.settings[type.id];
    std::string values;
    for (const auto& [name, value] : options.settings.values_of(type.id))
      values += fmt::format(",{}={}", name, value);
    text += fmt::format("\n {} ({})\n   [enabled={}{}]", type.annotations.front().values.front(), type.name,
                        setting.enabled, values);
  }
  return verbose ? text + '\n' : text;
}

ControlReply check(Request& request) {
  std::string name;
  bool verbose = false;
  Syntax syntax;
  syntax.add_text("name", "A recording's name or id (default: all)", name);
  syntax.add_flag("verbose", "Show each event's settings", verbose);
  if (const auto reply = request.parse(syntax)) return *reply;
  const Result<const Recording*> wanted = find_recording(request, name);
  if (!wanted) return {kFailed, wanted.error().message};
  std::string text;
  for (const Recording& recording : request.control.recordings()) {
    if (*wanted == nullptr || *wanted == &recording)
      text += (text.empty() ? "" : "\n") +
              describe(recording, request.control.describe_outlets(recording), verbose);
  }
  if (!text.empty()) return {kDone, text};
  return {kDone, fmt::format("No available recordings.\n\nUse nfr cmd {} JFR.start to start a recording.",
                             request.process)};
}

void add_limits(Syntax& syntax, Nanos& max_age, jfr::ChunkSelection& selection) {
  syntax.add_parsed("maxage", "Only the chunks that reach into this much of the past", max_age,
                    parse_duration);
  syntax.add_parsed("maxsize", "Only the newest chunks that fit this size", selection.max_size, parse_size);
}

ControlReply dump(Request& request) {
  const Nanos now = request.control.now_since_epoch();
  // The user reads the system's clock, which may have been set since the recorder started.
  const auto parse_time = [&](const std::string& text) {
    const Nanos wall = wall_time();
    const Result<Nanos> time = parse_point_in_time(text, wall);
    return time ? Result<Nanos>(*time - wall + now) : time;
  };
  std::string name;
  std::string filename;
  Nanos max_age = 0;
  jfr::ChunkSelection selection;
  Syntax syntax;
  syntax.add_text("name", "A recording's name or id (default: all together)", name);
  syntax.add_text("filename",
                  "Where to write; %p is the process id, %t the time (default: its own, or a new name)",
                  filename);
  add_limits(syntax, max_age, selection);
  syntax.add_parsed("begin", "From this time: -15m, 21:30 or 2026-03-17T21:30:00Z", selection.begin,
                    parse_time);
  syntax.add_parsed("end", "Up to this time", selection.end, parse_time);
  syntax.add_jvm_only({"path-to-gc-roots"});
  if (const auto reply = request.parse(syntax)) return *reply;
  if (max_age != 0 && (syntax.was_given("begin") || syntax.was_given("end"))) {
    return {kWrongUsage, "Dump failed: maxage cannot be combined with begin or end."};
  }
  if (selection.begin >= selection.end) return {kWrongUsage, "Dump failed: begin must come before end."};
  if (max_age != 0) selection.begin = now - max_age;
  if (request.control.recordings().empty())
    return {kFailed, "No recordings to dump from. Use JFR.start to start a recording."};
  const Result<const Recording*> recording = find_recording(request, name);
  if (!recording) return {kFailed, recording.error().message};

  const jfr::Chunks chunks = select(request.control.snapshot(*recording, "JFR.dump"), selection);
  if (chunks.empty()) return {kFailed, "Dump failed. No data found in the specified interval."};
  const bool to_own_file = filename.empty() && *recording != nullptr && !(*recording)->destination.empty();
  return write("Dumped", *recording, chunks,
               to_own_file ? (*recording)->destination : request.control.resolve(filename, *recording));
}

ControlReply stop(Request& request) {
  std::string name;
  std::string filename;
  Syntax syntax;
  syntax.add_text("name", "The recording's name or id (required)", name);
  syntax.add_text("filename", "Write it here, not to its own filename; with neither it is discarded",
                  filename);
  if (const auto reply = request.parse(syntax)) return *reply;
  if (name.empty()) return {kWrongUsage, "JFR.stop needs name=NAME. Use JFR.check to list the recordings."};
  const Result<const Recording*> found = find_recording(request, name);
  if (!found) return {kFailed, found.error().message};
  const Recording& recording = **found;

  const std::string path =
      filename.empty() ? recording.destination : request.control.resolve(filename, &recording);
  const bool writes = !path.empty() && recording.state != Recording::State::kDelayed;
  if (const Status usable = writes ? jfr::check_dump_path(path) : Status(); !usable) {
    return {kFailed, fmt::format("Could not write {}: {}. The recording is left as it was.", printable(path),
                                 usable.error().message)};
  }
  if (!writes && !filename.empty())
    request.notes.emplace_back("filename has no effect, since the recording had not started yet.");
  request.control.stop(recording);
  ControlReply reply =
      writes
          ? write("Stopped", &recording, recording.chunks, path)
          : ControlReply{kDone, fmt::format("Stopped recording \"{}\".", printable(recording.options.name))};
  if (reply.outcome != kDone)
    return {kFailed, reply.text + ". The recording is stopped, and kept for another try."};
  request.control.close(recording);
  return reply;
}

ControlReply configure(Request& request) {
  if (request.wants_help) return {kDone, configuration_help()};
  jfr::RecordingControl& control = request.control;
  if (!request.arguments.empty()) {
    auto wanted = parse_configuration(request.arguments, control.configuration(), request.notes);
    if (!wanted) return {kWrongUsage, wanted.error().message};
    if (wanted->loads_hooks && !control.configuration().loads_hooks &&
        !control.abilities().hook_obstacle.empty())
      request.notes.push_back(jfr::why_no_hooks(control.abilities().hook_obstacle));
    if (const Status set = control.configure(std::move(*wanted)); !set) return {kFailed, set.error().message};
  }
  const jfr::RecorderConfiguration& now = control.configuration();
  std::filesystem::path dump_path = control.working_directory();
  if (!now.dump_path.empty()) dump_path /= now.dump_path;
  return {
      kDone,
      fmt::format("Current configuration:\n\nPreserve repository: {}\nRepository path: {}\nDump path: {}\n"
                  "Stack depth: {}\nMemory size: {}\nMax chunk size: {}\nDebug memory: {}",
                  now.preserve_repository,
                  control.repository_directory().empty() ? "N/A" : printable(control.repository_directory()),
                  printable(dump_path.string()), now.stack_depth, format_size(now.memory_size),
                  format_size(now.max_chunk_size), format_size(now.debug_memory))};
}

ControlReply view(Request& request) {
  Nanos max_age = 10 * kMinute;
  jfr::ChunkSelection selection{.max_size = 32 * kMegabyte};
  report::ViewOptions options;
  Syntax syntax;
  add_limits(syntax, max_age, selection);
  add_view_options(syntax, options);
  std::vector<Argument> rest;
  if (const auto reply = request.parse(syntax, &rest)) return *reply;
  const auto stray = std::ranges::find(rest, true, &Argument::has_value);
  if (stray != rest.end()) return {kWrongUsage, syntax.unknown(stray->key).message};
  if (rest.size() != 1)
    return {kWrongUsage, "JFR.view needs one event type or view: " + join(report::view_names(), ", ")};
  if (const Status known = check_view(rest[0].key); !known) return {kWrongUsage, known.error().message};
  if (request.control.recordings().empty())
    return {kFailed, "No recording data available. Start a recording with JFR.start."};

  if (max_age != 0) selection.begin = request.control.now_since_epoch() - max_age;
  // The other views need what a chunk says at its start, however long ago that was.
  if (max_age != 0 && report::adds_up_activity(rest[0].key))
    options.filter.begin = {request.control.now_since_epoch() - max_age};
  const Result<std::string> text =
      render_view(rest[0].key, select(request.control.snapshot(nullptr, ""), selection), options);
  return text ? ControlReply{kDone, *text} : ControlReply{kFailed, text.error().message};
}

constexpr struct {
  std::string_view name;
  std::string_view purpose;
  ControlReply (*run)(Request&);
} kCommands[] = {
    {"JFR.check", "Lists the recordings.", check},
    {"JFR.configure", "Shows or changes the recorder's configuration.", configure},
    {"JFR.dump", "Writes what has been recorded to a file, and goes on.", dump},
    {"JFR.start", "Starts a recording.", start},
    {"JFR.stop", "Ends a recording.", stop},
    {"JFR.view",
     "Shows a view or an event type, as in JFR.view hot-methods; by default of the last 10m and 32m.", view}};

ControlReply dispatch(const std::string& name, Request& request) {
  std::vector<std::string_view> names;
  for (const auto& command : kCommands) {
    names.push_back(command.name);
    if (command.name != name) continue;
    ControlReply reply = command.run(request);
    if (request.wants_help)
      reply.text = fmt::format("{}\n{}\n\nOptions, as KEY=VALUE:\n{}", name, command.purpose, reply.text);
    return reply;
  }
  if (!name.empty())
    return {kUnknownCommand,
            fmt::format("Unknown diagnostic command '{}'{}", printable(name.substr(0, 200)),
                        suggestion(name.find('.') == std::string::npos ? "JFR." + name : name, names))};
  return {
      kDone,
      fmt::format("The following commands are available:\n{}\nhelp\n\nFor more on one, use 'help COMMAND'.",
                  join(names, "\n"))};
}

}  // namespace

std::string describe_start(const Recording& recording, ProcessId process) {
  const jfr::RecordingOptions& options = recording.options;
  std::string text = options.delay > 0 ? fmt::format("Recording {} scheduled to start in {}.", recording.id,
                                                     exact_duration(options.delay))
                                       : fmt::format("Started recording {}.", recording.id);
  if (options.max_size != 0 && options.disk)
    text += fmt::format(" It keeps the last {}.", format_size(options.max_size));
  if (!recording.destination.empty())
    return text + " The result will be written to:\n\n" + printable(recording.destination);
  return text + fmt::format("\n\nUse nfr cmd {} JFR.dump name={} filename=FILE to copy its data to a file.",
                            process, recording.id);
}

ControlReply execute(std::string_view line, jfr::RecordingControl& control, ProcessId process) {
  Result<std::vector<Argument>> words = split_arguments(line, " \t\r\n");
  if (!words) return {kWrongUsage, words.error().message + '\n'};
  const auto take_word = [&] {
    std::string word = words->empty() ? "" : words->front().key;
    if (!words->empty()) words->erase(words->begin());
    return word;
  };
  std::string name = take_word();
  const bool wants_help = name == "help" || (words->size() == 1 &&
                                             (words->front().key == "--help" || words->front().key == "-h"));
  if (name == "help") name = take_word();

  Request request{std::move(*words), control, process, wants_help};
  ControlReply reply = dispatch(name, request);
  if (!reply.text.ends_with('\n')) reply.text += '\n';
  for (const std::string& note : request.notes) reply.text += std::string(kNotePrefix) + note + '\n';
  return reply;
}

}  // namespace nfr::dcmd
