// -XX:FlightRecorderOptions, and the flags as a whole.

#include <fmt/format.h>

#include "jfr/dcmd/options.hpp"
#include "jfr/recorder/source_kind.hpp"
#include "utilities/text.hpp"

namespace nfr::dcmd {
namespace {

Result<uint64_t> parse_memory_size(const std::string& text) {
  Result<uint64_t> size = parse_size(text);
  if (size && *size < kMegabyte) return Error{fmt::format("'{}' is less than 1m", printable(text))};
  return size;
}

Syntax configuration_syntax(jfr::RecorderConfiguration& configuration) {
  Syntax syntax;
  syntax.add_text("repository", "The directory that chunks are kept under (default: the temporary one)",
                  configuration.repository);
  syntax.add_text("repositorypath", "Another name for repository", configuration.repository);
  syntax.add_text("dumppath", "Where dumps without a filename go (default: the working directory)",
                  configuration.dump_path);
  syntax.add_flag("preserve-repository", "Leave the chunks when the program exits (default: false)",
                  configuration.preserve_repository);
  syntax.add_parsed("stackdepth", "Mark deeper stacks as truncated (default: 1024)",
                    configuration.stack_depth, jfr::parse_stack_depth);
  syntax.add_parsed("maxchunksize", "Begin a new chunk after this size (default: 12m)",
                    configuration.max_chunk_size, jfr::parse_chunk_size);
  syntax.add_parsed("memorysize", "What a recording with disk=false keeps (default: 10m)",
                    configuration.memory_size, parse_memory_size);
  syntax.add_parsed("debugmemory", "The most memory for lines and inlined frames (default: 96m)",
                    configuration.debug_memory, parse_size);
  syntax.add_flag("samplethreads", "Whether new recordings may take samples (default: true)",
                  configuration.sample_threads);
  syntax.add_flag("hooks", "Let later recordings use alloc, locks, io and sockets (default: false)",
                  configuration.loads_hooks);
  syntax.add_jvm_only({"numglobalbuffers", "globalbuffercount", "globalbuffersize", "threadbuffersize",
                       "thread_buffer_size", "retransform", "old-object-queue-size", "nativestackdepth",
                       "redact-argument", "redact-key"});
  return syntax;
}

std::string flags_help() {
  return fmt::format(
      "Usage: nfr {0}[:OPTION=VALUE,...] [{1}:OPTION=VALUE,...] PROGRAM ARG...\n\n{0} options:\n{2}\n{1} "
      "options:\n{3}",
      kStartFlag, kOptionsFlag, start_help(), configuration_help());
}

Status add_flag(StartUp& start_up, std::string_view name, const std::vector<Argument>& arguments,
                const std::string& directory) {
  std::string command = name == kStartFlag ? "JFR.start" : "JFR.configure";
  for (const Argument& argument : arguments) command += ' ' + quoted(argument);
  start_up.commands.insert(name == kStartFlag ? start_up.commands.end() : start_up.commands.begin(), command);
  if (name == kStartFlag) {
    Result<jfr::RecordingOptions> options = parse_start(arguments, directory, start_up.notes);
    if (!options) return options.error();
    const Result<jfr::SourceKind> source = jfr::common_source(start_up.source, options->source);
    if (!source) return source.error();
    start_up.source = *source;
    start_up.recordings.push_back(std::move(*options));
    return {};
  }
  Result<jfr::RecorderConfiguration> configuration =
      parse_configuration(arguments, start_up.configuration, start_up.notes);
  if (!configuration) return configuration.error();
  start_up.configuration = std::move(*configuration);
  return {};
}

}  // namespace

Result<jfr::RecorderConfiguration> parse_configuration(const std::vector<Argument>& arguments,
                                                       jfr::RecorderConfiguration base,
                                                       std::vector<std::string>& notes) {
  Syntax syntax = configuration_syntax(base);
  if (const Status parsed = syntax.parse(arguments, notes); !parsed) return parsed.error();
  if (syntax.was_given("repository") && syntax.was_given("repositorypath"))
    notes.emplace_back("repository and repositorypath are one option, so the first has no effect.");
  return base;
}

std::string configuration_help() {
  jfr::RecorderConfiguration configuration;
  return configuration_syntax(configuration).help();
}

bool is_configuration_option(std::string_view name) {
  jfr::RecorderConfiguration configuration;
  return configuration_syntax(configuration).knows(name);
}

Result<StartUp> parse_flags(const std::vector<std::string>& flags, const std::string& directory) {
  StartUp start_up;
  for (const std::string_view flag : flags) {
    if (flag == "-XX:+FlightRecorder" || flag == "-XX:+UnlockCommercialFeatures") {
      start_up.notes.push_back(jvm_only_note(flag));
      continue;
    }
    const std::string_view name = flag.substr(0, flag.find_first_of(":=", std::string_view("-XX:").size()));
    if (name != kStartFlag && name != kOptionsFlag) {
      constexpr std::string_view kFlags[] = {kStartFlag, kOptionsFlag};
      const std::string advice = flag.starts_with('-')
                                     ? suggestion(name, kFlags)
                                     : fmt::format(". Options go inside one, as in {}:maxage=1h", kStartFlag);
      return Error{fmt::format("unrecognized flag '{}'{}", printable(name), advice)};
    }
    const std::string_view list = flag.substr(std::min(name.size() + 1, flag.size()));
    if (list == "help") return StartUp{.help = flags_help()};
    const Result<std::vector<Argument>> arguments = split_arguments(list, ",");
    if (const Status added = arguments ? add_flag(start_up, name, *arguments, directory) : arguments.error();
        !added) {
      return Error{fmt::format("{}: {}", name, added.error().message)};
    }
  }
  return start_up;
}

std::vector<std::string> split_flags(std::string_view text) {
  std::vector<std::string> flags(1);
  char quote = '\0';
  bool keeps_quotes = false;
  for (const char letter : text) {
    std::string& flag = flags.back();
    const bool opens =
        quote == '\0' && (letter == '"' || letter == '\'') && (flag.empty() || flag.ends_with('='));
    const bool closes = quote != '\0' && letter == quote;
    if (opens) keeps_quotes = !flag.empty();
    if (opens || closes) quote = opens ? letter : '\0';
    if (quote == '\0' && !closes && trim({&letter, 1}).empty()) {
      flags.emplace_back();
    } else if (keeps_quotes || !(opens || closes)) {
      flag += letter;
    }
  }
  std::erase(flags, "");
  return flags;
}

std::string quoted(const Argument& argument) {
  if (!argument.has_value) return argument.key;
  const char quote = argument.value.find('"') == std::string::npos ? '"' : '\'';
  return fmt::format("{0}={1}{2}{1}", argument.key, quote, argument.value);
}

}  // namespace nfr::dcmd
