#include "cli/with_jfr/flags_command.hpp"

#include "cli/with_jfr/terminal.hpp"
#include "jfr/service/modes/always_on.hpp"
#include "jfr/service/modes/launch.hpp"
#include "jfr/service/recorder_service.hpp"
#include "runtime/process/program_search.hpp"

namespace nfr::cli {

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

  const Result<std::string> path = os::find_program(program[0]);
  if (!path) {
    const bool looks_like_option = program[0].starts_with('-') || program[0].find('=') != std::string::npos;
    return fail(
        jfr::cannot_run(program[0], path.error()).message +
        (looks_like_option
             ? ".\nOptions go inside the flag, between commas. -XX:StartFlightRecording:help lists them."
             : ""));
  }
  Terminal terminal;
  const Result<os::ProgramEnd> end = jfr::launch_always_on(*path, program, *start_up, terminal);
  if (!end) return fail(end.error().message);
  os::exit_like(*end);
}

int run_for_agent(std::span<const std::string> words) {
  const ProcessId process = words.size() > 1 ? parse_number<ProcessId>(words[1]).value_or(0) : 0;
  if (process <= 0) return wrong_usage(words[0] + " is for libnfr's own use");
  os::leave_program();
  const auto answer = [](int status) {
    os::answer_starter(status, "");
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
  Terminal terminal;
  if (words[0] == "--add-to") {
    const Status added = jfr::add_to_running_recorder(process, *start_up, terminal);
    return answer(added ? kDone : fail(added.error().message));
  }
  const Status served = jfr::serve_agent(process, words[0] == "--serve-hooks", *start_up, terminal);
  return served ? kDone : answer(fail(served.error().message));
}

}  // namespace nfr::cli
