#include <fmt/format.h>

#include "jfr/recorder/counter_options.hpp"
#include "jfr/service/modes/launch.hpp"
#include "jfr/service/modes/node_launch.hpp"
#include "jfr/service/modes/record_request.hpp"
#include "jfr/service/source_choice.hpp"
#include "jfr/sources/agent_source.hpp"
#include "runtime/host/background.hpp"
#include "runtime/process/launcher.hpp"
#include "runtime/process/program_search.hpp"
#include "runtime/shortage.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

// The recorder is attached afterwards, and has no chunk yet.
Result<std::unique_ptr<os::LaunchedProgram>> launch_recorded(FlightRecorder& recorder, const LaunchPlan& plan,
                                                             const std::string& path,
                                                             const std::vector<std::string>& program,
                                                             const Settings& settings, Console& console) {
  const Nanos interval = settings.sampling_interval();
  Result<ChosenSource> source;
  os::AgentInvitation invitation;
  std::function<Status(ProcessId)> before_start;
  if (plan.uses_agent) {
    auto listener = os::listen_for_agents(interval);
    if (!listener) return Error{"cannot listen for the agent: " + listener.error().message};
    invitation = plan.invitation(with_hook_settings((*listener)->address(), settings));
    source =
        make_agent_source(std::move(*listener), cover_policy(plan.source, plan.stops), plan.why_the_agent());
  } else {
    before_start = [&](ProcessId process) {
      source = plan.open(process, interval, console);
      return source ? Status() : source.error();
    };
  }
  if (has_counters(settings)) {
    before_start = [&, open_source = before_start](ProcessId process) {
      const Status opened = open_source ? open_source(process) : Status();
      return opened ? recorder.counters().prepare_launch(process, settings) : opened;
    };
  }
  auto launched = os::launch(path, program, invitation, before_start);
  if (!source)
    return Error{fmt::format("cannot record {}: {}", printable(program[0]), source.error().message)};
  if (!launched) return cannot_run(program[0], launched.error());
  recorder.set_hook_obstacle(plan.hook_obstacle);
  recorder.attach((*launched)->id(), describe_launch(path, program), std::move(*source), false);
  return launched;
}

// `end` stays empty if the deadline comes first.
void record_until_end(FlightRecorder& recorder, os::LaunchedProgram& program, Nanos deadline,
                      std::optional<os::ProgramEnd>& end) {
  end = run_loop(recorder, {.deadline = deadline, .program = &program});
  if (end) recorder.on_root_end(*end, [&] { return program.reap(); });
  recorder.end_chunk(true);
  recorder.detach();
}

}  // namespace

Result<os::ProgramEnd> record_launch(const RecordRequest& request, const std::vector<std::string>& program,
                                     Console& console) {
  const Result<std::string> path = os::find_program(program[0]);
  if (!path) return cannot_run(program[0], path.error());
  const Result<LaunchPlan> plan =
      plan_launch(*path, request.source, Stops::kAllowed, request.settings.needs_hooks());
  if (!plan) return plan.error();
  Result<FileRecorder> output = request.open();
  if (!output) return output.error();
  std::unique_ptr<FlightRecorder>& recorder = output->recorder;
  const auto launched = launch_recorded(*recorder, *plan, *path, with_names_for_node(*path, program),
                                        request.settings, console);
  if (!launched) return launched.error();
  os::give_up_standard_output();

  std::optional<os::ProgramEnd> ended;
  bool saved = false;
  try {
    const NodeMapRemover remover(recorder->processes());
    recorder->begin_chunk(request.plan());
    record_until_end(*recorder, **launched, request.deadline(), ended);
    const Status status = request.save(*recorder, *output->file, console);
    saved = bool(status);
    if (!saved) console.note(status.error().message);
    if (saved && !recorder->source_entered_root() && !os::has_met_shortage())
      console.note(why_no_samples(program[0], plan->agent));
    if (saved) request.summarize(*recorder, ended ? recorder->scope().running_count() : 0, console);
  } catch (const std::bad_alloc&) {
    // The file is whole as of the last flush.
    recorder.reset();
    console.note_out_of_memory();
    if (!saved && output->file->size() > 0 && output->file->commit()) {
      saved = true;
      console.note(printable(request.output) + " ends early.");
    }
  }
  return end_to_pass_on(ended ? *ended : (*launched)->await_end(), saved);
}

}  // namespace nfr::jfr
