#include "cli/with_jfr/scope_options.hpp"
#include "cli/with_jfr/terminal.hpp"
#include "jfr/service/modes/daemon.hpp"
#include "jfr/service/recorder_service.hpp"

namespace nfr::cli {
namespace {

class DaemonCommand final : public Command {
 public:
  void declare(Options& options) override {
    scope_.declare_wholes(options);
    options.recorder_flags(flags_);
    options.usage("(--all | --cgroup PATH) [-XX:StartFlightRecording:...] [-XX:FlightRecorderOptions:...]");
    options.footer(
        "It stays in the foreground, and takes `nfr cmd` under its own process id.\n"
        "-XX:StartFlightRecording:help lists the flags' options.\n"
        "Example: sudo nfr daemon --all -XX:StartFlightRecording:maxage=1h");
  }

  int run() override {
    // A machine has far more programs than a service has, and few of them matter.
    flags_.insert(flags_.begin(), std::string(dcmd::kOptionsFlag) + ":debugmemory=32m");
    const auto starts = [](const std::string& flag) { return flag.starts_with(dcmd::kStartFlag); };
    if (std::ranges::none_of(flags_, starts)) flags_.emplace_back(dcmd::kStartFlag);
    const Result<dcmd::StartUp> start_up = dcmd::parse_flags(flags_, jfr::working_directory());
    if (!start_up) return wrong_usage(start_up.error().message);
    if (!start_up->help.empty()) return print_result(start_up->help);
    const Result<jfr::ScopeRequest> scope = scope_.resolve();
    if (!scope) return wrong_usage(scope.error().message);
    if (scope->is_empty()) return wrong_usage("say what to record: --all, or --cgroup PATH.");
    Terminal terminal;
    const Result<bool> saved = jfr::run_daemon(*scope, *start_up, terminal);
    return !saved ? fail(saved.error().message) : *saved ? kDone : kFailed;
  }

 private:
  ScopeOptions scope_;
  std::vector<std::string> flags_;
};

}  // namespace

std::unique_ptr<Command> make_daemon_command() { return std::make_unique<DaemonCommand>(); }

}  // namespace nfr::cli
