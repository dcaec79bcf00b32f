#include <fmt/core.h>

#include <filesystem>

#include "cli/command.hpp"
#include "cli/record_agent.hpp"
#include "cli/record_summary.hpp"
#include "jfr/periodic/flight_recorder.hpp"
#include "jfr/periodic/sampling/agent_source.hpp"
#include "jfr/recorder/output_file.hpp"
#include "jfr/recorder/recording_control.hpp"
#include "runtime/background.hpp"
#include "runtime/clock.hpp"
#include "runtime/launcher.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

Error about(std::string_view option, const Error& error) {
  return {fmt::format("{}: {}", option, error.message)};
}

class RecordCommand : public Command {
 public:
  void declare(Options& options) override {
    options.option("-o,--output", "FILE", output_, "Where to write the recording (default: recording.jfr)");
    options.option("-i,--interval", "TIME", interval_, "CPU time between a thread's samples (default: 10ms)");
    options.option("-d,--duration", "TIME", duration_text_,
                   "Stop recording after this long; the program runs on");
    options.option("--source", "NAME", source_, "How to sample: auto (default) or agent");
    options.option("--stackdepth", "N", stack_depth_, "Mark deeper stacks as truncated (default: 1024)");
    options.option("--maxchunksize", "SIZE", chunk_size_, "Begin a new chunk after this size (default: 12m)");
    options.repeated_option("--set", "EVENT#SETTING=VALUE", assignments_,
                            "Change an event's 'enabled' or 'period'");
    options.repeated_option("--debug-dir", "DIR", debug_directories_,
                            "Look for debug files here, before /usr/lib/debug");
    options.command_line("PROGRAM", program_, "The program and its arguments");
    options.footer("Example: nfr record -o xz.jfr -- xz -k big.tar");
  }

  int run() override {
    if (program_.empty())
      return wrong_usage("no program to record.\nUsage: nfr record [OPTIONS] -- PROGRAM ARG...");
    if (const Status parsed = parse_options(); !parsed) return wrong_usage(parsed.error().message);
    const Result<std::string> path = os::find_program(program_[0]);
    if (!path) return cannot_run(path.error());
    const Result<AgentPlan> agent = plan_agent(*path);
    if (!agent) return fail(agent.error().message);

    os::ProgramEnd end;
    if (const int status = record(*path, *agent, end); status != kDone) return status;
    os::exit_like(end);
  }

 private:
  Status parse_options() {
    if (!interval_.empty()) {
      if (const Status set = settings_.set("jdk.ExecutionSample", "period", interval_); !set)
        return about("--interval", set.error());
    }
    if (settings_.sampling_interval() == 0) return Error{"--interval: it must be at most 1 h"};
    for (const std::string& assignment : assignments_) {
      if (const Status set = settings_.apply(assignment); !set) return about("--set", set.error());
    }
    if (!duration_text_.empty()) {
      const Result<Nanos> duration = parse_duration(duration_text_);
      if (!duration) return about("--duration", duration.error());
      if (*duration == 0) return Error{"--duration: it must be more than 0"};
      duration_ = *duration;
    }
    if (source_ != "auto" && source_ != "agent") {
      return Error{fmt::format("--source: there is no source '{}'. Use auto or agent.", printable(source_))};
    }
    if (output_ == "-") return Error{"--output: standard output belongs to the program. Name a file."};
    return parse_recorder_options();
  }

  Status parse_recorder_options() {
    const jfr::RecorderConfiguration defaults;
    const Result<size_t> depth =
        stack_depth_.empty() ? defaults.stack_depth : jfr::parse_stack_depth(stack_depth_);
    if (!depth) return about("--stackdepth", depth.error());
    const Result<uint64_t> size =
        chunk_size_.empty() ? defaults.max_chunk_size : jfr::parse_chunk_size(chunk_size_);
    if (!size) return about("--maxchunksize", size.error());
    plan_ = {.stack_depth = *depth, .max_chunk_size = *size};
    for (const std::string& directory : debug_directories_) {
      std::error_code ignored;
      if (!std::filesystem::is_directory(directory, ignored)) {
        return Error{fmt::format("--debug-dir: {} is not a directory", printable(directory))};
      }
    }
    return {};
  }

  int cannot_run(const Error& error) const {
    return fail(fmt::format("cannot run {}: {}", printable(program_[0]), error.message));
  }

  // kDone once the program has run, whatever became of it; `end` then says what nfr must exit with.
  int record(const std::string& path, const AgentPlan& agent, os::ProgramEnd& end) {
    auto output = jfr::OutputFile::create(output_);
    if (!output) return fail(fmt::format("cannot write {}: {}", printable(output_), output.error().message));
    jfr::FlightRecorder recorder(**output, debug_directories_);
    if (const Status ready = recorder.initialize(); !ready)
      return fail("cannot record: " + ready.error().message);
    auto listener = os::listen_for_agents(settings_.sampling_interval());
    if (!listener) return fail("cannot listen for the agent: " + listener.error().message);
    const auto program = os::launch(path, program_, {agent.library, (*listener)->address()});
    if (!program) return cannot_run(program.error());
    os::give_up_standard_output();

    std::error_code ignored;
    recorder.attach((*program)->id(), describe_launch(path, program_),
                    jfr::make_agent_source(std::move(*listener)),
                    source_ == "auto" ? "the program was launched, and the agent needs no privilege"
                                      : "it was asked for");
    plan_.recordings = {{.id = 1,
                         .options = {.name = "nfr record", .settings = settings_, .duration = duration_},
                         .destination = std::filesystem::absolute(output_, ignored).string(),
                         .start = os::monotonic_time()}};
    recorder.begin_chunk(plan_);
    std::optional<os::ProgramEnd> ended = record_until_end(recorder, **program);
    const bool saved = save(recorder, **output, agent, ended.has_value());
    recorder.detach();
    while (!ended) {
      os::WaitSet waits;
      waits.add((*program)->handle());
      waits.wait();
      ended = (*program)->attend();
    }
    end = !saved && ended->exit_status == kDone ? os::ProgramEnd{kFailed} : *ended;
    return kDone;
  }

  // Empty if the duration ran out first.
  std::optional<os::ProgramEnd> record_until_end(jfr::FlightRecorder& recorder,
                                                 os::LaunchedProgram& program) const {
    const Nanos deadline = duration_ == kForever ? kForever : os::monotonic_time() + duration_;
    std::optional<os::ProgramEnd> end;
    while (!end && os::monotonic_time() < deadline) {
      os::WaitSet waits;
      waits.add(program.handle());
      waits.wake_by(deadline);
      recorder.add_waits(waits);
      waits.wait();
      if (waits.is_ready(program.handle())) end = program.attend();
      if (!end) recorder.step(waits);
    }
    if (end) recorder.on_root_end(*end, [&] { return program.reap(); });
    recorder.end_chunk(true);
    return end;
  }

  bool save(const jfr::FlightRecorder& recorder, jfr::OutputFile& output, const AgentPlan& agent,
            bool program_ended) const {
    const Status saved = recorder.store_error() ? Status(*recorder.store_error()) : output.commit();
    if (!saved) {
      std::error_code ignored;
      const bool has_part = output.size() > 0 && std::filesystem::exists(output.partial_path(), ignored);
      fail(fmt::format("cannot write {}: {}{}", printable(output_), saved.error().message,
                       has_part ? "\nWhat could be written is in " + printable(output.partial_path()) : ""));
      return false;
    }
    if (!recorder.source_entered_root()) note(why_no_samples(program_[0], agent));
    note(summary_line({output_, recorder.totals(), settings_.sampling_interval(), "agent",
                       program_ended ? recorder.processes_running() : 0}));
    return true;
  }

  std::string output_ = "recording.jfr";
  std::string interval_;
  std::string duration_text_;
  std::string source_ = "auto";
  std::string stack_depth_;
  std::string chunk_size_;
  std::vector<std::string> assignments_;
  std::vector<std::string> debug_directories_;
  std::vector<std::string> program_;

  jfr::Settings settings_;
  jfr::RecordingPlan plan_;
  Nanos duration_ = kForever;
};

}  // namespace

std::unique_ptr<Command> make_record_command() { return std::make_unique<RecordCommand>(); }

}  // namespace nfr::cli
