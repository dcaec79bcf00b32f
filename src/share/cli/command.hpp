#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace nfr::cli {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2 };

// What a command declares. A target keeps its value unless the user gives one.
class Options {
 public:
  virtual ~Options() = default;

  // `names` is a list such as "-o,--output".
  virtual void option(std::string names, std::string value_name, std::string& target, std::string help) = 0;
  // Takes one value each time it is given.
  virtual void repeated_option(std::string names, std::string value_name, std::vector<std::string>& target,
                               std::string help) = 0;
  // Takes the words up to the next option.
  virtual void list_option(std::string names, std::string value_name, std::vector<std::string>& target,
                           std::string help) {
    repeated_option(std::move(names), std::move(value_name), target, std::move(help));
  }
  virtual void flag(std::string names, bool& target, std::string help) = 0;
  // Given alone it sets "true", and as NAME=VALUE the value.
  virtual void flag_with_value(std::string names, std::string value_name, std::string& target,
                               std::string help) = 0;
  // Required.
  virtual void positional(std::string name, std::string& target, std::string help) = 0;
  // The words that follow those.
  virtual void positionals(std::string name, std::vector<std::string>& target, std::string help,
                           bool is_required) = 0;
  // Every word after `--`, or from the first word that is not an option, untouched. There may be none.
  // Excludes positional().
  virtual void command_line(std::string name, std::vector<std::string>& target, std::string help) = 0;
  // Every word that starts with -XX:, wherever it stands.
  virtual void recorder_flags(std::vector<std::string>& /*target*/) {}
  // The help shows the options that follow under this heading. An empty one goes back to the command's own.
  virtual void group(std::string_view /*heading*/) {}
  virtual void footer(std::string text) = 0;
  // What follows [OPTIONS] in the help, where the arguments' names do not tell.
  virtual void usage(std::string_view /*arguments*/) {}
  // The usual values of an option or argument that has been declared, for the shell to complete.
  virtual void suggest(std::string_view /*name*/, std::span<const std::string_view> /*values*/) {}
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Options& options) = 0;
  // Returns the exit status.
  virtual int run() = 0;
};

struct CommandEntry {
  const char* name;
  const char* description;
  std::unique_ptr<Command> (*make)();
};

// Each writes "nfr: message" to standard error, with later lines indented to line up.
int fail(const std::string& message);
// After std::bad_alloc. It does not throw.
int fail_for_memory();
int wrong_usage(const std::string& message);
void note(const std::string& message);

std::unique_ptr<Command> make_record_command();
std::unique_ptr<Command> make_daemon_command();
std::unique_ptr<Command> make_cmd_command();
std::unique_ptr<Command> make_list_command();
std::unique_ptr<Command> make_doctor_command();
std::unique_ptr<Command> make_assemble_command();
std::unique_ptr<Command> make_disassemble_command();
std::unique_ptr<Command> make_scrub_command();
std::unique_ptr<Command> make_print_command();
std::unique_ptr<Command> make_metadata_command();
std::unique_ptr<Command> make_summary_command();
std::unique_ptr<Command> make_view_command();
std::unique_ptr<Command> make_export_command();
std::unique_ptr<Command> make_flame_command();
std::unique_ptr<Command> make_report_command();
std::unique_ptr<Command> make_diff_command();
std::unique_ptr<Command> make_annotate_command();
std::unique_ptr<Command> make_symbolize_command();
std::unique_ptr<Command> make_latency_command();
std::unique_ptr<Command> make_top_command();
std::unique_ptr<Command> make_wait_warm_command();

}  // namespace nfr::cli
