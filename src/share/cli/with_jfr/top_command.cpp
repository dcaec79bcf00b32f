#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/with_jfr/recorder_arguments.hpp"
#include "cli/with_jfr/scope_options.hpp"
#include "cli/with_jfr/top_functions.hpp"
#include "jfr/recorder/output_file.hpp"
#include "runtime/host/background.hpp"
#include "watch/top_output.hpp"
#include "watch/watcher.hpp"

namespace nfr::cli {
namespace {

class TopCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("PID", words_, "The processes; their descendants are watched too", false);
    scope_.declare_trees(options, "The same as PID");
    scope_.declare_wholes(options);
    options.option("-d,--duration", "TIME", duration_,
                   "How long (default: 5s, and on a terminal until Ctrl-C)");
    options.flag("--threads", by_thread_, "A row for each thread");
    options.flag("--functions", by_function_,
                 "The hottest functions of the last five seconds; it samples them");
    options.flag("--json", json_, "As JSON, at the end");
    options.option("-o,--output", "FILE", output_, "Also keep it as a recording");
    options.footer(
        "With no processes named, it ranks the whole machine.\n"
        "Without --functions it only reads /proc, so it needs no privilege and disturbs nothing.\n"
        "Example: nfr top $(pgrep -o nginx)");
  }

  int run() override {
    for (const std::string& word : words_) {
      if (const Result<ProcessId> process = parse_process_id(word); !process)
        return wrong_usage(process.error().message);
    }
    scope_.add_processes(words_);
    Result<jfr::ScopeRequest> scope = scope_.resolve();
    if (!scope) return wrong_usage(scope.error().message);
    if (by_function_ && by_thread_) return wrong_usage("--functions takes no --threads.");
    if (by_function_ && scope->is_empty())
      return wrong_usage("--functions samples, so say what: a PID, --name, --cgroup or --all.");
    if (scope->is_empty()) scope->is_machine = true;
    const bool is_live = !json_ && Output().is_terminal();
    const Result<Nanos> duration = !duration_.empty() ? parse_duration(duration_)
                                   : is_live          ? kForever
                                                      : 5 * kSecond;
    if (!duration) return wrong_usage("--duration: " + duration.error().message);
    if (*duration < kMinTime) return wrong_usage("--duration: it must be at least 100ms");
    if (output_ == "-") return wrong_usage("--output: standard output has the table. Name a file.");
    auto file =
        output_.empty() ? Result<std::unique_ptr<jfr::OutputFile>>() : jfr::OutputFile::create(output_);
    if (!file) return fail(fmt::format("cannot write {}: {}", output_, file.error().message));

    os::prepare_to_attach();
    if (by_function_) return TopFunctions{*scope, *duration, is_live, json_, file->get(), output_}.run();
    const auto watcher = watch::Watcher::start(*scope, kLookPeriod, file->get());
    if (!watcher) return fail(watcher.error().message);
    const watch::Observation seen = watch_for(**watcher, *duration, is_live);
    Status kept = (*watcher)->finish();
    if (kept && *file != nullptr) kept = (*file)->commit();
    if (seen.duration < kMinTime / 2)
      return fail("there was no time to see anything: the processes ended at once.");
    if (seen.processes.empty())
      return fail(scope->is_whole() ? "no process was seen in " + scope->title() + '.'
                                    : "there were no " + scope->title() + '.');
    const bool has_root = !scope->processes.empty() && scope->names.empty();
    const watch::Verdict verdict = watch::judge(seen, has_root ? scope->processes[0] : 0);
    const size_t rows = !scope->is_whole() ? 0 : is_live ? kLiveRows : kRowsOfWhole;
    const int status = print_result(json_ ? watch::top_json(seen, by_thread_, verdict)
                                          : fmt::format("{}{}\n{}\nNext: {}\n", is_live ? kClearScreen : "",
                                                        watch::top_table(seen, by_thread_, rows),
                                                        verdict.explanation, verdict.next_command));
    return kept ? status : fail(fmt::format("cannot write {}: {}", output_, kept.error().message));
  }

 private:
  static constexpr Nanos kLookPeriod = 5 * kMillisecond;
  static constexpr Nanos kMinTime = 100 * kMillisecond;
  // They fit any terminal.
  static constexpr size_t kLiveRows = 17;
  // Most of a machine's processes are idle. The JSON has all.
  static constexpr size_t kRowsOfWhole = 40;
  static constexpr const char* kClearScreen = "\x1b[H\x1b[J";

  watch::Observation watch_for(watch::Watcher& watcher, Nanos duration, bool is_live) const {
    watch::Observation all;
    for (Nanos left = duration; left > 0 && !watcher.is_over(); left -= kSecond) {
      const watch::Observation second = watcher.observe(std::min(left, kSecond));
      all.add(second);
      if (is_live)
        print_result(kClearScreen + watch::top_table(second, by_thread_, kLiveRows) +
                     "\nCtrl-C gives the totals and a verdict.\n");
    }
    return all;
  }

  std::vector<std::string> words_;
  ScopeOptions scope_;
  std::string duration_;
  std::string output_;
  bool by_thread_ = false;
  bool by_function_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_top_command() { return std::make_unique<TopCommand>(); }

}  // namespace nfr::cli
