#include <fmt/format.h>

#include <filesystem>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "cli/input_files.hpp"
#include "report/scrubber.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

class ScrubCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("FILES", paths_,
                        "The recording, and then the one to write (default NAME-scrubbed.jfr)", true);
    for (auto [verb, lists] :
         {std::pair("include", &rules_.included), std::pair("exclude", &rules_.excluded)}) {
      const std::string does = lists == &rules_.included ? "Keep only" : "Remove";
      options.repeated_option(fmt::format("--{}-events", verb), "LIST", lists->events,
                              does + " these event types");
      options.repeated_option(fmt::format("--{}-categories", verb), "LIST", lists->categories,
                              does + " these categories");
      options.repeated_option(fmt::format("--{}-threads", verb), "LIST", lists->threads,
                              does + " these threads' events");
    }
    options.usage("FILE [OUTPUT]");
    options.footer(
        "A LIST is names or globs, between commas.\n"
        "Example: nfr scrub --exclude-events JVMInformation,ProcessStart,SystemProcess app.jfr");
  }

  int run() override {
    if (paths_.size() > 2) return wrong_usage(fmt::format("unexpected argument '{}'.", paths_[2]));
    if (paths_.size() == 1 && paths_[0] == "-")
      return wrong_usage("with standard input, name the output too.");
    const std::string target = paths_.size() == 2 ? paths_[1] : stem_of(paths_[0]) + "-scrubbed.jfr";
    paths_.resize(1);
    if (const Status usable = check_output(target, paths_); !usable)
      return wrong_usage(usable.error().message);

    Output output(target);
    report::Scrubber scrubber(rules_);
    const auto add = [&](const consumer::Chunk& chunk) {
      output.write(scrubber.scrub(chunk));
      return Status();
    };
    const auto finish = [&] {
      const int status = output.finish();
      // A misspelt name would leave in what was meant to go.
      for (const std::string& glob : scrubber.unmatched())
        note(fmt::format("warning: '{}' matches no event type or category of the recording.", glob));
      return status != kDone || target == "-" ? status : print_outcome(target, scrubber.describe_removed());
    };
    return process_recordings(paths_, consumer::in_order(add), finish, &output);
  }

 private:
  static int print_outcome(const std::string& target, const std::string& removed) {
    std::error_code ignored;
    return print_result(
        fmt::format("Scrubbed recording file written to:\n{}\n{}",
                    printable(std::filesystem::absolute(target, ignored).string()),
                    removed.empty() ? "No events removed.\n" : "Removed events:\n" + removed));
  }

  std::vector<std::string> paths_;
  report::ScrubRules rules_;
};

}  // namespace

std::unique_ptr<Command> make_scrub_command() { return std::make_unique<ScrubCommand>(); }

}  // namespace nfr::cli
