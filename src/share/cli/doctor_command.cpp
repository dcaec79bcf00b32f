#include <fmt/core.h>

#include "cli/attachment.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/source_choice.hpp"
#include "runtime/control_channel.hpp"
#include "runtime/inspection.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

using enum os::Access::Level;

constexpr Nanos kPatience = 2 * kSecond;

struct Row {
  std::string_view source;
  // What it does, when it works.
  std::string_view service;
  os::Access access;
};

os::Access access_to_agent(std::optional<ProcessId> process) {
  if (!process) {
    const Result<std::string> library = find_agent_library();
    if (library) return {};
    const std::string& message = library.error().message;
    return {denied, printable(message.substr(0, message.find('\n'))), "Install nfr with `make install`."};
  }
  if (os::send_command(*process, kListCommand, kPatience)) return {};
  return {denied, "it has no recorder that this user can reach, and nfr injects no code",
          "Start it with `nfr -XX:StartFlightRecording PROGRAM`."};
}

std::string format_row(const Row& row) {
  constexpr const char* kVerdicts[] = {"yes", "partly", "no", "lacking"};
  std::string text = fmt::format("{:<9}{:<9}{}\n", row.source, kVerdicts[static_cast<int>(row.access.level)],
                                 row.access.level == full ? row.service : row.access.cause);
  if (!row.access.remedy.empty()) text += fmt::format("{:<18}{}\n", "", row.access.remedy);
  return text;
}

class DoctorCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.command_line("PID", words_, "A running process; without it, a program that nfr would launch");
    options.footer(
        "It changes nothing, and the process cannot notice it. The status is 1 if no source can take "
        "stacks.\n"
        "Example: nfr doctor 4312");
  }

  int run() override {
    if (words_.size() > 1) return wrong_usage("too many arguments.\nUsage: nfr doctor [PID]");
    if (words_.empty()) return report("a program that nfr launches", std::nullopt);
    const Result<ProcessId> process = parse_process_id(words_[0]);
    if (!process) return wrong_usage(process.error().message + ".\nUsage: nfr doctor [PID]");
    const Result<os::ProcessDescription> description = os::describe_process(*process);
    if (!description)
      return fail(fmt::format("cannot examine process {}: {}", *process, description.error().message));
    return report(fmt::format("process {} ({})", *process, printable(description->name)), *process);
  }

 private:
  static int report(const std::string& subject, std::optional<ProcessId> process) {
    const Row rows[] = {
        {"agent",
         process ? "the process has a recorder already" : "samples from inside, with stacks of any size",
         access_to_agent(process)},
        {"kernel", "samples without interrupting, with the kernel's frames",
         access_to_source("kernel", process)},
        {"suspend", "stops a running thread for each sample", access_to_source("suspend", process)},
        {"proc", "CPU by thread, and the stacks of waiting threads for --wall",
         access_to_source("proc", process)}};
    std::string text = fmt::format("Sources for {}:\n\nsource   works\n", subject);
    for (const Row& row : rows) text += format_row(row);
    const std::span with_stacks = std::span(rows).first(3);
    const auto choice =
        std::ranges::find_if(with_stacks, [](const Row& row) { return row.access.is_usable(); });
    const bool has_choice = choice != with_stacks.end();
    text += has_choice ? fmt::format("\nauto takes {}.\n", choice->source) : "\nNo source can take stacks.\n";
    const int status = print_result(text);
    return has_choice ? status : kFailed;
  }

  std::vector<std::string> words_;
};

}  // namespace

std::unique_ptr<Command> make_doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace nfr::cli
