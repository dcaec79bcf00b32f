#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/with_jfr/recorder_arguments.hpp"
#include "runtime/host/background.hpp"
#include "utilities/settling.hpp"
#include "utilities/text.hpp"
#include "watch/watcher.hpp"

namespace nfr::cli {
namespace {

// With the name and the CPU of its busiest thread.
std::pair<StartupSecond, std::pair<double, std::string>> as_second(const watch::Observation& seen) {
  StartupSecond second{.major_faults = seen.major_faults};
  std::pair<double, std::string> busiest;
  for (const auto& [process_id, process] : seen.processes) {
    for (const auto& [id, thread] : process.threads) {
      second.add_cpu(thread.name, seen.per_second(thread.usage.cpu));
      busiest = std::max(busiest, {seen.per_second(thread.usage.cpu), thread.name});
    }
  }
  second.cpu = std::max(second.cpu, seen.per_second(seen.cpu));
  return {second, busiest};
}

class WaitWarmCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("PID", word_, "The process; its descendants count with it");
    options.option("-t,--timeout", "TIME", timeout_, "Give up after this long (default: 60s)");
    options.option("--idle-below", "PERCENT", idle_below_,
                   "CPU under this is calm; 100% is one processor (default: 10%)");
    options.footer(
        "It exits with 0 once the process has been calm for 3 s, and with 1 at the timeout or if the process "
        "ends.\n"
        "Example: nfr wait-warm 4312 && send-traffic");
  }

  int run() override {
    const Result<ProcessId> process = parse_process_id(word_);
    if (!process) return wrong_usage(process.error().message);
    const Result<Nanos> timeout = parse_duration(timeout_);
    if (!timeout) return wrong_usage("--timeout: " + timeout.error().message);
    const std::string_view number = std::string_view(idle_below_).substr(0, idle_below_.find('%'));
    const SettlingRule rule{parse_number<uint32_t>(number).value_or(0) / 100.0};
    if (rule.idle_below == 0)
      return wrong_usage(fmt::format("--idle-below takes a percentage such as 10%, not '{}'.", idle_below_));

    os::prepare_to_attach();
    const auto watcher = watch::Watcher::start({.processes = {*process}}, 50 * kMillisecond, nullptr);
    if (!watcher) return fail(watcher.error().message);
    std::vector<StartupSecond> seconds;
    std::string state = fmt::format("It takes {} s to tell.", rule.calm_seconds);
    for (Nanos left = *timeout; left > 0; left -= kSecond) {
      const auto [second, busiest] = as_second((*watcher)->observe(std::min(left, kSecond)));
      if ((*watcher)->is_over())
        return fail(os::termination_requested()
                        ? "interrupted."
                        : fmt::format("process {} ended before it had settled.", *process));
      if (left < kSecond) break;
      seconds.push_back(second);
      if (const std::optional<size_t> settled = rule.settled_at(seconds))
        return print_result(fmt::format("Process {} settled after {} s, and now uses {:.0f}% CPU.\n",
                                        *process, *settled, 100 * second.cpu));
      if (seconds.size() >= rule.calm_seconds)
        state = fmt::format("It uses {:.0f}% CPU, and its busiest thread, {}, {:.0f}%.", 100 * second.cpu,
                            printable(busiest.second), 100 * busiest.first);
    }
    return fail(
        fmt::format("process {} has not settled in {}. {}", *process, exact_duration(*timeout), state));
  }

 private:
  std::string word_;
  std::string timeout_ = "60s";
  std::string idle_below_ = "10%";
};

}  // namespace

std::unique_ptr<Command> make_wait_warm_command() { return std::make_unique<WaitWarmCommand>(); }

}  // namespace nfr::cli
