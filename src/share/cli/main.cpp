#include <fmt/core.h>

#include <array>

#include "cli/always_on.hpp"
#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "runtime/background.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

struct CommandEntry {
  const char* name;
  const char* description;
  std::unique_ptr<Command> (*make)();
};

constexpr std::array kCommands{
    CommandEntry{"record", "Record where the time of a program or a running process goes",
                 make_record_command},
    CommandEntry{"cmd", "Start, check, dump or stop recordings in a running program", make_cmd_command},
    CommandEntry{"list", "Show the programs that take those commands", make_list_command},
    CommandEntry{"doctor", "Show which ways of sampling work here, and what would help", make_doctor_command},
    CommandEntry{"assemble", "Make a recording from the repository of a killed recorder",
                 make_assemble_command},
    CommandEntry{"view", "Show a recording as a table, such as its hottest functions", make_view_command},
    CommandEntry{"summary", "Count the events in a recording", make_summary_command},
    CommandEntry{"export", "Convert a recording's samples for other tools", make_export_command},
};

std::string overview() {
  std::string text = "A flight recorder for native programs\nUsage: nfr COMMAND [OPTIONS]\n\nCommands:\n";
  for (const CommandEntry& entry : kCommands)
    text += fmt::format("  {:<10}{}\n", entry.name, entry.description);
  return text +
         "  help      Show the options of a command\n\n"
         "Options:\n"
         "  -h,--help   Show this help\n"
         "  --version   Show the version\n\n"
         "To find where a program spends its time:\n"
         "  nfr record -o app.jfr -- PROGRAM ARG...\n"
         "  nfr record -o app.jfr -p PID -d 30s\n"
         "  nfr view hot-methods app.jfr\n\n"
         "To keep its last minutes at hand (-XX:StartFlightRecording:help lists the options):\n"
         "  nfr -XX:StartFlightRecording:maxage=15m PROGRAM ARG...\n"
         "  nfr cmd PID JFR.dump filename=app.jfr\n";
}

int unknown_command(const std::string& word) {
  std::vector<std::string_view> known{"help", "--help", "--version"};
  for (const CommandEntry& entry : kCommands) known.emplace_back(entry.name);
  return wrong_usage(fmt::format("unknown {} '{}'{}.\n`nfr --help` lists the commands.",
                                 word.starts_with('-') ? "option" : "command", word,
                                 suggestion(word, known)));
}

int run_command(const std::string& name, std::span<const std::string> words) {
  for (const CommandEntry& entry : kCommands) {
    if (name != entry.name) continue;
    const std::unique_ptr<Command> command = entry.make();
    const Result<ParsedArguments> parsed = parse_arguments(*command, name, entry.description, words);
    if (!parsed)
      return wrong_usage(fmt::format("{}\n`nfr help {}` shows the usage.", parsed.error().message, name));
    return parsed->help.empty() ? command->run() : print_result(parsed->help);
  }
  return unknown_command(name);
}

bool asks_for_help(const std::string& word) { return word == "help" || word == "--help" || word == "-h"; }

int run(std::span<const std::string> words) {
  if (words.empty()) {
    std::fputs(overview().c_str(), stderr);
    return kWrongUsage;
  }
  if (words[0] == "--version" || words[0] == "version") return print_result("nfr " NFR_VERSION "\n");
  if (words[0].starts_with("-XX:")) return run_with_flags(words);
  if (words[0] == "--serve" || words[0] == "--add-to") return run_for_agent(words);
  if (!asks_for_help(words[0])) return run_command(words[0], words.subspan(1));
  if (words.size() == 1 || asks_for_help(words[1])) return print_result(overview());
  return run_command(words[1], std::array{std::string("--help")});
}

}  // namespace
}  // namespace nfr::cli

int main(int argc, char** argv) {
  nfr::os::reserve_standard_streams();
  return nfr::cli::run(std::vector<std::string>(argv + (argc > 0 ? 1 : 0), argv + argc));
}
