#include <fmt/format.h>

#include <array>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "cli/completion.hpp"
#include "cli/hints.hpp"
#include "cli/output.hpp"
#include "cli/recorder_commands.hpp"
#include "runtime/host/background.hpp"
#include "runtime/host/entry.hpp"
#include "utilities/log.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

std::vector<CommandEntry> all_commands() {
  std::vector<CommandEntry> commands = recorder_commands();
  commands.insert(
      commands.end(),
      {{"report", "Write one page with findings, a timeline and a flame graph", make_report_command},
       {"flame", "Draw a flame graph, as HTML or SVG", make_flame_command},
       {"diff", "Compare two profiles, function by function", make_diff_command},
       {"latency", "Show how long the program's own events took, and what was in them", make_latency_command},
       {"view", "Show a recording as a table, such as its hottest functions", make_view_command},
       {"summary", "Count the events in a recording", make_summary_command},
       {"export", "Convert a recording's samples for other tools", make_export_command},
       {"print", "Show every event, as text, JSON or XML", make_print_command},
       {"metadata", "Show the event types and their fields", make_metadata_command},
       {"scrub", "Copy a recording without some of its events", make_scrub_command},
       {"assemble", "Join a repository's chunks, or several recordings, into one file",
        make_assemble_command},
       {"disassemble", "Split a recording into smaller ones", make_disassemble_command}});
  return commands;
}

std::string overview() {
  std::string text = "A flight recorder for native programs\nUsage: nfr COMMAND [OPTIONS]\n\nCommands:\n";
  for (const CommandEntry& entry : all_commands())
    text += fmt::format("  {:<13}{}\n", entry.name, entry.description);
  return text +
         "  help         Show the options of a command\n\n"
         "Options:\n"
         "  -h,--help   Show this help\n"
         "  --version   Show the version\n\n" +
         recorder_examples();
}

int unknown_command(const std::string& word) {
  std::vector<std::string_view> known{"help", "--help", "--version"};
  for (const CommandEntry& entry : all_commands()) known.emplace_back(entry.name);
  return wrong_usage(fmt::format("unknown {} '{}'{}.\n`nfr --help` lists the commands.",
                                 word.starts_with('-') ? "option" : "command", word,
                                 suggestion(word, known)));
}

int dispatch_command(const std::string& name, std::span<const std::string> words) {
  for (const CommandEntry& entry : all_commands()) {
    if (name != entry.name) continue;
    const std::unique_ptr<Command> command = entry.make();
    const Result<ParsedArguments> parsed = parse_arguments(*command, name, entry.description, words);
    if (!parsed)
      return wrong_usage(fmt::format("{}\n`nfr help {}` shows the usage.", parsed.error().message, name));
    return parsed->help.empty() ? command->run() : print_result(parsed->help);
  }
  return unknown_command(name);
}

int run_command(const std::string& name, std::span<const std::string> words) {
  const int status = dispatch_command(name, words);
  if (const std::string hint = status == kFailed || status == kWrongUsage ? hint_for(name, words) : "";
      !hint.empty())
    note(hint);
  return status;
}

bool asks_for_help(const std::string& word) { return word == "help" || word == "--help" || word == "-h"; }

int run(std::span<const std::string> words) {
  if (words.empty()) {
    std::fputs(overview().c_str(), stderr);
    return kWrongUsage;
  }
  if (words[0] == "--version" || words[0] == "version") return print_result("nfr " NFR_VERSION "\n");
  if (words[0] == "--complete") return print_result(complete(all_commands(), words.subspan(1)));
  if (const std::optional<int> status = run_recorder_flags(words)) return *status;
  if (!asks_for_help(words[0])) return run_command(words[0], words.subspan(1));
  if (words.size() == 1 || asks_for_help(words[1])) return print_result(overview());
  if (const std::string help = recorder_help(words[1]); !help.empty()) return print_result(help);
  return run_command(words[1], std::array{std::string("--help")});
}

}  // namespace
}  // namespace nfr::cli

int main(int argc, char** argv) try {
  nfr::os::reserve_standard_streams();
  const std::vector<std::string> words = nfr::os::own_arguments(argc, argv);
  if (const std::optional<int> status = nfr::os::run_as_helper(words)) return *status;
  const char* log = std::getenv("NFR_LOG");
  // A slip here must not keep a service from starting.
  if (const nfr::Status opened = nfr::open_log(log != nullptr ? log : ""); !opened)
    nfr::cli::note("NFR_LOG: " + opened.error().message);
  return nfr::cli::run(words);
} catch (const std::bad_alloc&) {
  return nfr::cli::fail_for_memory();
}
