#include "cli/recorder_commands.hpp"

#include "cli/with_jfr/flags_command.hpp"
#include "cli/with_jfr/recorder_arguments.hpp"
#include "cli/with_jfr/terminal.hpp"
#include "jfr/metadata/types.hpp"
#include "jfr/recorder/source_kind.hpp"
#include "jfr/service/recorder_service.hpp"

namespace nfr::cli {

std::vector<CommandEntry> recorder_commands() {
  return {{"record", "Record where the time of a program or a running process goes", make_record_command},
          {"top", "Tell whether running processes are short of CPU, without privileges", make_top_command},
          {"wait-warm", "Wait until a process that has started has settled", make_wait_warm_command},
          {"daemon", "Keep the last minutes of a whole machine or a cgroup at hand", make_daemon_command},
          {"cmd", "Start, check, dump or stop recordings in a running program", make_cmd_command},
          {"list", "Show the programs that take those commands", make_list_command},
          {"doctor", "Show which ways of sampling work here, and what would help", make_doctor_command},
          {"annotate", "Show a function's instructions and source lines with their samples",
           make_annotate_command},
          {"symbolize", "Name a recording's stripped code, from debug files or debuginfod",
           make_symbolize_command}};
}

std::string own_metadata_record() { return jfr::metadata_record(jfr::known_types(), 0); }

std::string recorder_examples() {
  return "To find where a program spends its time:\n"
         "  nfr record -o app.jfr -- PROGRAM ARG...\n"
         "  nfr record -o app.jfr -p PID -d 30s\n"
         "  nfr view hot-methods app.jfr\n"
         "  nfr report -o app.html app.jfr\n\n"
         "To keep its last minutes at hand (-XX:StartFlightRecording:help lists the options):\n"
         "  nfr -XX:StartFlightRecording:maxage=15m PROGRAM ARG...\n"
         "  nfr cmd PID JFR.dump filename=app.jfr\n"
         "  nfr help JFR.dump\n";
}

std::string recorder_help(const std::string& topic) {
  if (topic.starts_with("-XX:")) return dcmd::parse_flags({topic + ":help"}, "").value_or({}).help;
  if (!topic.starts_with("JFR.")) return "";
  Terminal terminal;
  const os::ControlReply reply =
      jfr::RecorderService(terminal).execute(topic == "JFR." ? "help" : "help " + topic);
  return reply.outcome == os::ControlReply::Outcome::kDone ? reply.text : "";
}

std::vector<std::string_view> recorder_option_values(std::string_view key) {
  if (key == "source") return {std::begin(jfr::kSourceNames), std::end(jfr::kSourceNames)};
  if (key == "wall") return {"true", "false"};
  return {};
}

std::optional<int> run_recorder_flags(std::span<const std::string> words) {
  if (words[0].starts_with("-XX:")) return run_with_flags(words);
  if (words[0] == "--serve" || words[0] == "--serve-hooks" || words[0] == "--add-to")
    return run_for_agent(words);
  return std::nullopt;
}

}  // namespace nfr::cli
