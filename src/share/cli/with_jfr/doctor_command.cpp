#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/with_jfr/recorder_arguments.hpp"
#include "doctor/port_checks.hpp"
#include "jfr/service/source_choice.hpp"
#include "runtime/process/inspection.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

using enum os::Access::Level;

struct Row {
  jfr::SourceKind source;
  // What it does, when it works.
  std::string_view service;
  os::Access access;
};

std::string format_row(const Row& row) {
  constexpr const char* kVerdicts[] = {"yes", "partly", "no", "lacking"};
  std::string text =
      fmt::format("{:<9}{:<9}{}\n", name_of(row.source), kVerdicts[static_cast<int>(row.access.level)],
                  row.access.level == kFull ? row.service : row.access.cause);
  if (!row.access.remedy.empty()) text += fmt::format("{:<18}{}\n", "", row.access.remedy);
  return text;
}

// Sets `has_failed` if a check has.
std::string format_port(bool& has_failed) {
  std::string text = fmt::format("\nThe port, {}:\n\n", NFR_TARGET);
  for (const auto& [capability, outcome] : doctor::check_port()) {
    const bool is_lacking = !outcome && outcome.error().not_implemented;
    has_failed = has_failed || (!outcome && !is_lacking);
    text += is_lacking ? fmt::format("{:<18}not implemented\n", capability)
                       : fmt::format("{:<18}{:<8}{}\n", capability, outcome ? "passed" : "failed",
                                     printable(outcome ? *outcome : outcome.error().message));
  }
  return text;
}

class DoctorCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.command_line("PID", words_, "A running process; without it, a program that nfr would launch");
    options.footer(
        "It changes nothing, and the process cannot notice it. Without a PID it also tries each part of the "
        "port.\n"
        "The status is 1 if no source can take stacks, or a part fails.\n"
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
    const auto row = [&](jfr::SourceKind source, std::string_view service) {
      return Row{source, service, jfr::access_to_source(source, process)};
    };
    const Row rows[] = {
        row(jfr::SourceKind::kAgent,
            process ? "the process has a recorder already" : "samples from inside, with stacks of any size"),
        row(jfr::SourceKind::kKernel, "samples without interrupting, with the kernel's frames"),
        row(jfr::SourceKind::kSuspend, "stops a running thread for each sample"),
        row(jfr::SourceKind::kProc, "CPU by thread, and the stacks of waiting threads for --wall")};
    std::string text = fmt::format("Sources for {}:\n\nsource   works\n", subject);
    for (const Row& each : rows) text += format_row(each);
    const std::span with_stacks = std::span(rows).first(3);
    const auto choice =
        std::ranges::find_if(with_stacks, [](const Row& each) { return each.access.is_usable(); });
    const bool has_choice = choice != with_stacks.end();
    text += has_choice ? fmt::format("\nauto takes {}.\n", name_of(choice->source))
                       : "\nNo source can take stacks.\n";
    bool has_failed = !has_choice;
    if (!process) text += format_port(has_failed);
    const int status = print_result(text);
    return has_failed ? kFailed : status;
  }

  std::vector<std::string> words_;
};

}  // namespace

std::unique_ptr<Command> make_doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace nfr::cli
