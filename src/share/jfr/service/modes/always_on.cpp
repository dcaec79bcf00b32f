#include "jfr/service/modes/always_on.hpp"

#include "jfr/dcmd/commands.hpp"
#include "jfr/recorder/hook_options.hpp"
#include "jfr/service/modes/launch.hpp"
#include "jfr/service/recorder_service.hpp"
#include "jfr/service/source_choice.hpp"
#include "runtime/host/background.hpp"
#include "runtime/host/control_client.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {
namespace {

constexpr Nanos kCommandPatience = kMinute;

bool wants_hooks(const dcmd::StartUp& start_up) {
  return start_up.configuration.loads_hooks ||
         std::ranges::any_of(start_up.recordings, [](const RecordingOptions& recording) {
           return recording.settings.needs_hooks();
         });
}

// For a program that has loaded the plain agent by itself.
std::string obstacle_of_plain_agent() {
  const Result<std::string> hooked = find_agent_library(true);
  return hooked ? "the program has loaded the libnfr without hooks.\nStart it with LD_PRELOAD=" + *hooked
                : usual_hook_obstacle();
}

}  // namespace

Status add_to_running_recorder(ProcessId process, const dcmd::StartUp& start_up, Console& console) {
  for (const std::string& text : start_up.notes) console.note(text);
  for (const std::string& command : start_up.commands) {
    const Result<os::ControlReply> reply = os::send_command(process, command, kCommandPatience);
    if (!reply)
      return Error{"cannot start a recording in a process that is being recorded: " + reply.error().message};
    if (reply->outcome != os::ControlReply::Outcome::kDone) return Error{std::string(trim(reply->text))};
    for (const std::string_view line : split(reply->text, "\n")) {
      if (!line.starts_with(dcmd::kNotePrefix)) continue;
      const std::string text(line.substr(dcmd::kNotePrefix.size()));
      if (std::ranges::count(start_up.notes, text) == 0) console.note(text);
    }
  }
  return {};
}

Result<os::ProgramEnd> launch_always_on(const std::string& path, const std::vector<std::string>& program,
                                        const dcmd::StartUp& start_up, Console& console) {
  const Result<LaunchPlan> plan =
      plan_launch(path, start_up.source, Stops::kForbidden, wants_hooks(start_up));
  if (!plan) return plan.error();
  auto service = std::make_unique<RecorderService>(console);
  auto agents = plan->uses_agent ? RecorderService::listen(start_up) : std::pair<std::string, ChosenSource>();
  if (!agents) return agents.error();

  service->set_hook_obstacle(plan->hook_obstacle);
  Status started;
  auto launched = os::launch(path, program, plan->invitation(agents->first), [&](ProcessId process) {
    if (plan->uses_agent && !plan->agent.obstacle.empty())
      console.note(why_no_samples(program[0], plan->agent));
    Result<ChosenSource> source =
        plan->uses_agent ? std::move(agents->second)
                         : plan->open(process, first_settings(start_up).sampling_interval(), console);
    if (!source) return started = Error{"cannot start recording: " + source.error().message};
    return started =
               service->start(process, describe_launch(path, program), std::move(*source), start_up, true);
  });
  if (!launched) return started ? cannot_run(program[0], launched.error()) : started.error();

  std::optional<os::ProgramEnd> ended;
  bool saved = false;
  try {
    ended = run_loop(*service, {.program = launched->get()});
    saved = service->on_root_end(*ended, [&] { return (*launched)->reap(); });
  } catch (const std::bad_alloc&) {
    service->give_up();
    service.reset();
  }
  const os::ProgramEnd end = ended ? *ended : (*launched)->await_end();
  launched->reset();
  if (service == nullptr || service->is_finished()) return end_to_pass_on(end, saved);
  service->move_to_background([&] { os::exit_like(end); });
  service->serve_in_background();
  return os::ProgramEnd{EXIT_SUCCESS};
}

Status serve_agent(ProcessId process, bool has_hooks, const dcmd::StartUp& start_up, Console& console) {
  auto service = std::make_unique<RecorderService>(console);
  service->set_hook_obstacle(has_hooks ? "" : obstacle_of_plain_agent());
  auto agents = RecorderService::listen(start_up);
  const ProgramStart program{.command = shell_quote(os::arguments_of(process).value_or({})),
                             .environment = os::initial_environment(process).value_or({})};
  Status started =
      agents ? service->start(process, program, std::move(agents->second), start_up, false) : agents.error();
  if (!started) return started;
  os::answer_starter(EXIT_SUCCESS, agents->first);
  service->serve_in_background();
  return {};
}

}  // namespace nfr::jfr
