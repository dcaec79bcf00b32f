#include "cli/with_jfr/always_on.hpp"

#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/with_jfr/terminal.hpp"
#include "jfr/dcmd/commands.hpp"
#include "jfr/service/recorder_service.hpp"
#include "jfr/service/source_choice.hpp"
#include "runtime/host/background.hpp"
#include "runtime/host/control_client.hpp"
#include "runtime/process/program_search.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

constexpr Nanos kCommandPatience = kMinute;

int add_to_running_recorder(ProcessId process, const dcmd::StartUp& start_up) {
  for (const std::string& text : start_up.notes) note(text);
  for (const std::string& command : start_up.commands) {
    const Result<os::ControlReply> reply = os::send_command(process, command, kCommandPatience);
    if (!reply)
      return fail("cannot start a recording in a process that is being recorded: " + reply.error().message);
    if (reply->outcome != os::ControlReply::Outcome::done) return fail(std::string(trim(reply->text)));
    for (const std::string_view line : split(reply->text, "\n")) {
      if (!line.starts_with(dcmd::kNotePrefix)) continue;
      const std::string text(line.substr(dcmd::kNotePrefix.size()));
      if (std::ranges::count(start_up.notes, text) == 0) note(text);
    }
  }
  return kDone;
}

}  // namespace

int run_with_flags(std::span<const std::string> words) {
  const auto first_other =
      std::ranges::find_if(words, [](const std::string& word) { return !word.starts_with("-XX:"); });
  const std::vector<std::string> program(
      first_other + (first_other != words.end() && *first_other == "--" ? 1 : 0), words.end());
  const Result<dcmd::StartUp> start_up =
      dcmd::parse_flags({words.begin(), first_other}, jfr::working_directory());
  if (!start_up) return wrong_usage(start_up.error().message);
  if (!start_up->help.empty()) return print_result(start_up->help);
  if (program.empty())
    return wrong_usage("no program to record.\nUsage: nfr -XX:StartFlightRecording[:OPTIONS] PROGRAM ARG...");

  const auto cannot_run = [&](const Error& error) {
    return fail(fmt::format("cannot run {}: {}", printable(program[0]), error.message));
  };
  const Result<std::string> path = os::find_program(program[0]);
  if (!path && (program[0].starts_with('-') || program[0].find('=') != std::string::npos)) {
    return cannot_run(
        {path.error().message +
         ".\nOptions go inside the flag, between commas. -XX:StartFlightRecording:help lists them."});
  }
  if (!path) return cannot_run(path.error());
  const Result<jfr::LaunchPlan> plan = jfr::plan_launch(*path, start_up->source);
  if (!plan) return fail(plan.error().message);
  Terminal terminal;
  auto service = std::make_unique<jfr::RecorderService>(terminal);
  auto agents = plan->uses_agent ? jfr::RecorderService::listen(*start_up)
                                 : std::pair<std::string, jfr::ChosenSource>();
  if (!agents) return fail(agents.error().message);

  Status started;
  auto launched = os::launch(*path, program, {plan->agent.library, agents->first}, [&](ProcessId process) {
    if (plan->uses_agent && !plan->agent.obstacle.empty()) note(jfr::why_no_samples(program[0], plan->agent));
    Result<jfr::ChosenSource> source = plan->uses_agent
                                           ? std::move(agents->second)
                                           : plan->open(process, jfr::first_interval(*start_up), terminal);
    if (!source) return started = Error{"cannot start recording: " + source.error().message};
    return started = service->start(process, jfr::describe_launch(*path, program), std::move(*source),
                                    *start_up, true);
  });
  if (!launched) return started ? cannot_run(launched.error()) : fail(started.error().message);

  std::optional<os::ProgramEnd> ended;
  bool saved = false;
  try {
    ended = jfr::run_loop(*service, {.program = launched->get()});
    saved = service->on_root_end(*ended, [&] { return (*launched)->reap(); });
  } catch (const std::bad_alloc&) {
    service->give_up();
    service.reset();
  }
  os::ProgramEnd end = ended ? *ended : (*launched)->await_end();
  launched->reset();
  if (service != nullptr && !service->is_finished()) {
    service->move_to_background([&] { os::exit_like(end); });
    service->serve_in_background();
    return kDone;
  }
  service.reset();
  if (!saved && end.exit_status == kDone) end.exit_status = kFailed;
  os::exit_like(end);
}

int run_for_agent(std::span<const std::string> words) {
  const ProcessId process = words.size() > 1 ? parse_number<ProcessId>(words[1]).value_or(0) : 0;
  if (process <= 0) return wrong_usage(words[0] + " is for libnfr's own use");
  os::leave_program();
  const auto answer = [](int status, const std::string& address = "") {
    os::answer_starter(status, address);
    return status;
  };

  constexpr std::string_view kVariable = "NFR_OPTIONS=";
  std::vector<std::string> flags(words.begin() + 2, words.end());
  const bool from_variable = flags.size() == 1 && flags[0].starts_with(kVariable);
  if (from_variable) flags = dcmd::split_flags(flags[0].substr(kVariable.size()));
  const Result<dcmd::StartUp> start_up = dcmd::parse_flags(flags, jfr::working_directory());
  if (!start_up)
    return answer(wrong_usage((from_variable ? "NFR_OPTIONS: " : "") + start_up.error().message));
  if (!start_up->help.empty()) {
    print_result(start_up->help);
    return answer(kWrongUsage);
  }
  if (words[0] == "--add-to") return answer(add_to_running_recorder(process, *start_up));

  Terminal terminal;
  auto service = std::make_unique<jfr::RecorderService>(terminal);
  auto agents = jfr::RecorderService::listen(*start_up);
  const jfr::ProgramStart program{.command = shell_quote(os::arguments_of(process).value_or({})),
                                  .environment = os::initial_environment(process).value_or({})};
  const Status started =
      agents ? service->start(process, program, std::move(agents->second), *start_up, false) : agents.error();
  if (!started) {
    // Whoever sees the program fail must find nothing left.
    service.reset();
    return answer(fail(started.error().message));
  }
  answer(kDone, agents->first);
  service->serve_in_background();
  return kDone;
}

}  // namespace nfr::cli
