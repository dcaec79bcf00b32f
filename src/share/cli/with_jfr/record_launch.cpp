#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/with_jfr/record_request.hpp"
#include "cli/with_jfr/terminal.hpp"
#include "jfr/service/source_choice.hpp"
#include "jfr/sources/agent_source.hpp"
#include "runtime/host/background.hpp"
#include "runtime/process/launcher.hpp"
#include "runtime/process/program_search.hpp"
#include "runtime/shortage.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

Error cannot_run(const std::string& program, const Error& error) {
  return {fmt::format("cannot run {}: {}", printable(program), error.message)};
}

// The recorder is attached afterwards, and has no chunk yet.
Result<std::unique_ptr<os::LaunchedProgram>> launch_recorded(jfr::FlightRecorder& recorder,
                                                             const jfr::LaunchPlan& plan,
                                                             const std::string& path,
                                                             const std::vector<std::string>& program,
                                                             Nanos interval) {
  Result<jfr::ChosenSource> source;
  os::AgentInvitation invitation;
  std::function<Status(ProcessId)> before_start;
  if (plan.uses_agent) {
    auto listener = os::listen_for_agents(interval);
    if (!listener) return Error{"cannot listen for the agent: " + listener.error().message};
    invitation = {plan.agent.library, (*listener)->address()};
    source = jfr::ChosenSource{jfr::make_agent_source(std::move(*listener)), plan.why_the_agent()};
  } else {
    before_start = [&](ProcessId process) {
      Terminal terminal;
      source = plan.open(process, interval, terminal);
      return source ? Status() : source.error();
    };
  }
  auto launched = os::launch(path, program, invitation, before_start);
  if (!source)
    return Error{fmt::format("cannot record {}: {}", printable(program[0]), source.error().message)};
  if (!launched) return cannot_run(program[0], launched.error());
  recorder.attach((*launched)->id(), jfr::describe_launch(path, program), std::move(*source), false);
  return launched;
}

// `end` stays empty if the deadline comes first.
void record_until_end(jfr::FlightRecorder& recorder, os::LaunchedProgram& program, Nanos deadline,
                      std::optional<os::ProgramEnd>& end) {
  end = jfr::run_loop(recorder, {.deadline = deadline, .program = &program});
  if (end) recorder.on_root_end(*end, [&] { return program.reap(); });
  recorder.end_chunk(true);
  recorder.detach();
}

// kDone once the program has run, whatever became of it; `end` then says what nfr must exit with.
int record(const RecordRequest& request, const std::string& path, const std::vector<std::string>& program,
           os::ProgramEnd& end) {
  const Result<jfr::LaunchPlan> plan = jfr::plan_launch(path, request.source);
  if (!plan) return fail(plan.error().message);
  auto output = jfr::OutputFile::create(request.output);
  if (!output) return request.cannot_write(output.error());
  auto recorder = std::make_unique<jfr::FlightRecorder>(**output, request.debug_directories);
  if (const Status ready = recorder->initialize(); !ready)
    return fail("cannot record: " + ready.error().message);
  const auto launched =
      launch_recorded(*recorder, *plan, path, program, request.settings.sampling_interval());
  if (!launched) return fail(launched.error().message);
  os::give_up_standard_output();

  std::optional<os::ProgramEnd> ended;
  bool saved = false;
  try {
    recorder->begin_chunk(request.plan());
    record_until_end(*recorder, **launched, request.deadline(), ended);
    saved = request.save(*recorder, **output);
    if (saved && !recorder->source_entered_root() && !os::has_met_shortage())
      note(jfr::why_no_samples(program[0], plan->agent));
    if (saved) request.summarize(*recorder, ended ? recorder->processes_running() : 0);
  } catch (const std::bad_alloc&) {
    // The file is whole as of the last flush.
    recorder.reset();
    fail_for_memory();
    if (!saved && (*output)->size() > 0 && (*output)->commit()) {
      saved = true;
      note(printable(request.output) + " ends early.");
    }
  }
  if (!ended) ended = (*launched)->await_end();
  end = !saved && ended->exit_status == kDone ? os::ProgramEnd{kFailed} : *ended;
  return kDone;
}

}  // namespace

int record_launch(const RecordRequest& request, const std::vector<std::string>& program) {
  const Result<std::string> path = os::find_program(program[0]);
  if (!path) return fail(cannot_run(program[0], path.error()).message);
  os::ProgramEnd end;
  if (const int status = record(request, *path, program, end); status != kDone) return status;
  os::exit_like(end);
}

}  // namespace nfr::cli
