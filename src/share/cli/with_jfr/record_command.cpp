#include <fmt/format.h>

#include <filesystem>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "cli/with_jfr/recorder_arguments.hpp"
#include "cli/with_jfr/scope_options.hpp"
#include "cli/with_jfr/terminal.hpp"
#include "jfr/dcmd/idle_options.hpp"
#include "jfr/recorder/counter_options.hpp"
#include "jfr/recorder/hook_options.hpp"
#include "jfr/recorder/recording_control.hpp"
#include "jfr/service/modes/record_request.hpp"
#include "jfr/service/modes/record_summary.hpp"
#include "runtime/process/access.hpp"
#include "runtime/process/launcher.hpp"
#include "utilities/event_names.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {
namespace {

Error about(std::string_view option, const Error& error) {
  return {fmt::format("{}: {}", option, error.message)};
}

// Of a file that another recorder has written.
int summarize_file(const jfr::RecordRequest& request) {
  analysis::Profile profile;
  uint64_t application_events = 0;
  const consumer::ChunkVisitor count_events = consumer::in_order([&](const consumer::Chunk& chunk) {
    for (const consumer::Type& type : chunk.metadata().types())
      application_events += is_reserved_event_name(type.name) ? 0 : chunk.tally(type).count;
    return Status();
  });
  return process_recordings(
      {request.output},
      consumer::both([&](const consumer::Chunk& chunk) { return profile.read(chunk, nullptr); },
                     count_events),
      [&] {
        const analysis::Losses& losses = profile.losses;
        const jfr::RecordingTotals totals{
            {.samples = profile.samples,
             .truncated = losses.truncated_stacks,
             .sampled_cpu = profile.sampled_time,
             .unsampled_cpu = losses.unsampled_cpu,
             .unsampled_programs = losses.unsampled_programs},
            {static_cast<uint64_t>(losses.lost_bytes), static_cast<uint64_t>(losses.lost_samples),
             static_cast<uint64_t>(losses.lost_events)},
            application_events};
        note(jfr::summary_line({request.output, totals, profile.interval,
                                jfr::parse_source_kind(profile.source).value_or(request.source), 0,
                                view_worth_seeing(request.settings)}));
        return kDone;
      });
}

class RecordCommand : public Command {
 public:
  void declare(Options& options) override {
    options.group("Running processes, in place of a program");
    scope_.declare_trees(options, "This process and its descendants; there may be several");
    scope_.declare_wholes(options);
    options.group("");
    options.option("-o,--output", "FILE", request_.output,
                   "Where to write the recording (default: recording.jfr)");
    options.option("-i,--interval", "TIME", interval_, "CPU time between a thread's samples (default: 10ms)");
    options.option("-d,--duration", "TIME", duration_text_,
                   "Stop recording after this long; the program runs on");
    options.option("--source", "NAME", source_, jfr::kSourceHelp);
    options.suggest("--source", jfr::kSourceNames);
    options.group("What to record, besides CPU time");
    options.flag("--wall", wall_, "Record where each thread waits");
    for (size_t index = 0; index < hooks_.size(); index++) {
      const jfr::HookOption& option = jfr::kHookOptions[index];
      options.flag_with_value(fmt::format("--{}", option.name), std::string(option.value_name), hooks_[index],
                              std::string(option.help));
    }
    options.repeated_option("-e,--event", "COUNTER[=N]", counters_,
                            "Sample every Nth of page-faults, context-switches, cycles and others");
    options.suggest("--event", jfr::counter_names());
    options.group("");
    options.option("--stackdepth", "N", stack_depth_, "Mark deeper stacks as truncated (default: 1024)");
    options.option("--maxchunksize", "SIZE", chunk_size_, "Begin a new chunk after this size (default: 12m)");
    options.repeated_option(
        "--set", "EVENT#SETTING=VALUE", assignments_,
        "As in jdk.CPULoad#period=5s, or for the program's own events http.*#threshold=10ms");
    options.repeated_option("--debug-dir", "DIR", request_.debug_directories,
                            "Look for debug files here, before /usr/lib/debug");
    options.option("--debug-memory", "SIZE", debug_memory_,
                   "The most memory for lines and inlined frames (default: 96m)");
    options.command_line("PROGRAM", program_, "The program and its arguments");
    options.usage("(-- PROGRAM ARG... | -p PID | --name GLOB | --cgroup PATH | --all)");
    options.footer(
        "Examples: nfr record -o xz.jfr -- xz -k big.tar\n          nfr record -p 4312 -d 30s --wall");
  }

  int run() override {
    constexpr std::string_view kUsage =
        "Usage: nfr record [OPTIONS] (-- PROGRAM ARG... | -p PID | --name GLOB | --cgroup PATH | --all)";
    const Result<jfr::ScopeRequest> scope = scope_.resolve();
    if (!scope) return wrong_usage(scope.error().message);
    if (program_.empty() == scope->is_empty()) {
      return wrong_usage(fmt::format("{}.\n{}",
                                     program_.empty() ? "no program to record"
                                     : scope->processes.empty()
                                         ? "give a program or running processes, not both"
                                         : "give a program or --pid, not both",
                                     kUsage));
    }
    if (const Status parsed = parse_options(); !parsed) return wrong_usage(parsed.error().message);
    if (request_.settings.wall_period() != 0 &&
        os::inspection_access(std::nullopt).level == os::Access::Level::kNotImplemented)
      return fail("--wall is not implemented on this platform");
    if (const Status possible = scope->is_whole() ? jfr::check_for_whole_scope(request_.settings) : Status();
        !possible)
      return wrong_usage(possible.error().message + '.');
    if (const Status usable = jfr::check_counters(request_.settings); !usable)
      return fail(usable.error().message);
    tell_of_idle_options();
    if (scope->is_empty()) return launch();
    if (scope->is_one_tree()) return attach(scope->processes[0]);
    const Status recorded = jfr::record_many(request_, *scope, terminal_);
    return recorded ? kDone : fail(recorded.error().message);
  }

 private:
  int launch() {
    const Result<os::ProgramEnd> end = jfr::record_launch(request_, program_, terminal_);
    if (!end) return fail(end.error().message);
    os::exit_like(*end);
  }

  int attach(ProcessId process) {
    const Result<jfr::RecordedBy> recorded = jfr::record_attach(request_, process, terminal_);
    if (!recorded) return fail(recorded.error().message);
    return *recorded == jfr::RecordedBy::kItsRecorder ? summarize_file(request_) : kDone;
  }

  Status parse_options() {
    if (!interval_.empty()) {
      if (const Status set = request_.settings.set("jdk.ExecutionSample", "period", interval_); !set)
        return about("--interval", set.error());
    }
    if (request_.settings.sampling_interval() == 0) return Error{"--interval: it must be at most 1 h"};
    for (size_t index = 0; index < hooks_.size(); index++) {
      const jfr::HookOption& option = jfr::kHookOptions[index];
      const Result<bool> is_on =
          hooks_[index].empty() ? false : apply_hook_option(option, hooks_[index], request_.settings);
      if (!is_on) return about(fmt::format("--{}", option.name), is_on.error());
      if (*is_on) request_.hook_options += fmt::format(" {}", option.name);
    }
    for (const std::string& counter : counters_) {
      if (const Status set = jfr::apply_counter_option(counter, request_.settings); !set)
        return about("--event", set.error());
    }
    if (wall_) assignments_.insert(assignments_.begin(), "nfr.WallClockSample#enabled=true");
    for (const std::string& assignment : assignments_) {
      if (const Status set = request_.settings.apply(assignment); !set) return about("--set", set.error());
    }
    if (!duration_text_.empty()) {
      const Result<Nanos> duration = parse_duration(duration_text_);
      if (!duration) return about("--duration", duration.error());
      if (*duration == 0) return Error{"--duration: it must be more than 0"};
      request_.duration = *duration;
    }
    const Result<jfr::SourceKind> source = parse_source_option(source_);
    if (!source) return source.error();
    request_.source = *source;
    if (request_.output == "-")
      return Error{"--output: standard output belongs to the program. Name a file."};
    return parse_recorder_options();
  }

  void tell_of_idle_options() const {
    std::vector<dcmd::Argument> changes;
    changes.reserve(assignments_.size());
    for (const std::string& assignment : assignments_)
      changes.push_back({assignment.substr(0, assignment.find('='))});
    for (const std::string& text : dcmd::idle_event_settings(changes, request_.settings))
      note("--set: " + text);
    if (!interval_.empty() && request_.source == jfr::SourceKind::kProc)
      note("--interval has no effect, since the proc source takes no CPU samples.");
  }

  Status parse_recorder_options() {
    const jfr::RecorderConfiguration defaults;
    const Result<size_t> depth =
        stack_depth_.empty() ? defaults.stack_depth : jfr::parse_stack_depth(stack_depth_);
    if (!depth) return about("--stackdepth", depth.error());
    const Result<uint64_t> size =
        chunk_size_.empty() ? defaults.max_chunk_size : jfr::parse_chunk_size(chunk_size_);
    if (!size) return about("--maxchunksize", size.error());
    const Result<uint64_t> memory = debug_memory_.empty() ? defaults.debug_memory : parse_size(debug_memory_);
    if (!memory) return about("--debug-memory", memory.error());
    request_.debug_memory = *memory;
    request_.stack_depth = *depth;
    request_.max_chunk_size = *size;
    for (const std::string& directory : request_.debug_directories) {
      std::error_code ignored;
      if (!std::filesystem::is_directory(directory, ignored)) {
        return Error{fmt::format("--debug-dir: {} is not a directory", printable(directory))};
      }
    }
    return {};
  }

  Terminal terminal_;
  jfr::RecordRequest request_{.output = "recording.jfr"};
  std::string source_ = "auto";
  std::string interval_;
  std::string duration_text_;
  std::string stack_depth_;
  std::string chunk_size_;
  std::string debug_memory_;
  bool wall_ = false;
  std::array<std::string, std::size(jfr::kHookOptions)> hooks_;
  std::vector<std::string> counters_;
  std::vector<std::string> assignments_;
  ScopeOptions scope_;
  std::vector<std::string> program_;
};

}  // namespace

std::unique_ptr<Command> make_record_command() { return std::make_unique<RecordCommand>(); }

}  // namespace nfr::cli
