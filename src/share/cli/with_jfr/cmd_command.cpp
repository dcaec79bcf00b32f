#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/with_jfr/recorder_arguments.hpp"
#include "cli/with_jfr/terminal.hpp"
#include "jfr/dcmd/options.hpp"
#include "jfr/service/modes/detached_recorder.hpp"
#include "runtime/host/control_channel.hpp"
#include "runtime/host/control_client.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/process.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

// A dump of a large repository to a slow disk takes a while.
constexpr Nanos kPatience = 5 * kMinute;

// The shell has taken the quotes off a value that needs them. A whole command may also come as one word.
std::string as_argument(const std::string& word) {
  const size_t equals = word.find('=');
  const size_t blank = word.find_first_of(" \t");
  if (blank == std::string::npos || equals > blank || word[equals + 1] == '"' || word[equals + 1] == '\'')
    return word;
  return dcmd::quoted({word.substr(0, equals), word.substr(equals + 1), true});
}

int show(const os::ControlReply& reply) {
  std::string text;
  for (size_t start = 0; start < reply.text.size();) {
    const size_t end = std::min(reply.text.find('\n', start), reply.text.size());
    text += printable(std::string_view(reply.text).substr(start, end - start)) + '\n';
    start = end + 1;
  }
  using enum os::ControlReply::Outcome;
  if (reply.outcome == kDone) return print_result(text);
  return (reply.outcome == kFailed ? fail : cli::wrong_usage)(std::string(trim(text)));
}

// As in `nfr -XX:StartFlightRecording ./server & nfr cmd $! ...`, where that may not even be nfr yet.
void wait_for_launcher(ProcessId process) {
  const Nanos start = os::monotonic_time();
  while (!os::has_recorder(process) && !os::has_recorder(process, os::Side::kProcess)) {
    const std::vector<std::string> words = os::arguments_of(process).value_or({});
    const bool is_launcher = words.size() > 1 && base_name(words[0]) == "nfr" && words[1].starts_with("-XX:");
    if (os::monotonic_time() - start >= (is_launcher ? kSecond : 20 * kMillisecond)) return;
    os::WaitSet waits;
    waits.wake_by(os::monotonic_time() + 5 * kMillisecond);
    waits.wait();
  }
}

// A JFR.start that attaches needs its source before the recorder that will parse it exists.
Result<jfr::SourceKind> source_to_attach_with(const std::string& start, jfr::SourceKind from_option) {
  const std::vector<dcmd::Argument> arguments = dcmd::split_arguments(start, " \t\r\n").value_or({});
  const auto given = std::ranges::find(arguments, "source", &dcmd::Argument::key);
  if (given == arguments.end()) return from_option;
  const Result<jfr::SourceKind> name = jfr::parse_source_kind(given->value);
  return name ? jfr::common_source(from_option, *name) : Error{"source: " + name.error().message};
}

// As under a container's init.
std::string recorded_child(ProcessId process) {
  for (const ProcessId other : os::published_processes()) {
    if (os::parent_of(other).value_or(0) == process) return fmt::format("\nIts child {} has one.", other);
  }
  return "";
}

class CmdCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.option("--source", "NAME", source_,
                   "For a JFR.start that attaches: auto (default), kernel, suspend or proc");
    options.suggest("--source", jfr::kSourceNames);
    options.usage("PID COMMAND [KEY=VALUE...]");
    options.command_line("COMMAND", words_, "After the process's id: a JFR.* command and its options");
    options.footer(
        "The commands are JFR.start, JFR.check, JFR.dump, JFR.stop, JFR.configure and JFR.view;\n"
        "`nfr help JFR.dump` lists one's options. JFR.start attaches to a process that has no "
        "recorder.\n"
        "Paths are relative to where the program started, or to where that JFR.start was given.\n"
        "Example: nfr cmd 4312 JFR.dump maxage=5m filename=/tmp/last.jfr");
  }

  int run() override {
    const Result<ProcessId> process = words_.empty() ? Error{"no process"} : parse_process_id(words_[0]);
    if (!process) {
      return wrong_usage(
          process.error().message +
          ".\nUsage: nfr cmd PID COMMAND [KEY=VALUE...]. `nfr list` shows the recorded processes.");
    }
    const Result<jfr::SourceKind> asked = parse_source_option(source_);
    if (!asked) return wrong_usage(asked.error().message);
    std::string line;
    for (const std::string& word : std::span(words_).subspan(1)) line += as_argument(word) + ' ';
    wait_for_launcher(*process);
    const bool is_elsewhere = !os::has_recorder(*process);
    const bool is_inside = is_elsewhere && os::has_recorder(*process, os::Side::kProcess);
    // Its paths are the caller's, which the recorder inside could not honour.
    if (is_elsewhere && line.starts_with("JFR.start ")) {
      const Result<jfr::SourceKind> source = source_to_attach_with(line, *asked);
      if (!source) return wrong_usage("Could not start recording: " + source.error().message);
      if (is_inside)
        note(
            "the process has a recorder in a /tmp of its own. This attaches a second one, which takes the\n"
            "commands from here until its recordings are stopped.");
      Terminal terminal;
      return jfr::start_detached_recorder(*process, *source, line, show, terminal);
    }
    if (*asked != jfr::SourceKind::kAutomatic)
      note("--source has no effect here: it is for a JFR.start on a process that has no recorder yet.");
    const Result<os::ControlReply> reply =
        os::send_command(*process, line, kPatience, is_inside ? os::Side::kProcess : os::Side::kCaller);
    if (reply && is_inside && reply->text.find('/') != std::string::npos)
      note(fmt::format("the process has files of its own. From here, its / is /proc/{}/root.", *process));
    if (reply) return show(*reply);
    return fail(fmt::format("cannot reach process {}: {}{}", *process, reply.error().message,
                            recorded_child(*process)));
  }

 private:
  std::string source_ = "auto";
  std::vector<std::string> words_;
};

}  // namespace

std::unique_ptr<Command> make_cmd_command() { return std::make_unique<CmdCommand>(); }

}  // namespace nfr::cli
