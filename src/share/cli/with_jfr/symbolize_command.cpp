#include <fmt/format.h>

#include "cli/input.hpp"
#include "cli/input_files.hpp"
#include "cli/with_jfr/debug_options.hpp"
#include "jfr/symbolize/recording_renamer.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

class SymbolizeCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("FILE", path_, "A recording of nfr's, or a repository");
    options.option("-o,--output", "FILE", target_, "Where to write (default NAME-named.jfr)");
    debug_.declare(options);
    options.footer(
        "It also looks in /usr/lib/debug, and asks the servers of DEBUGINFOD_URLS.\n"
        "Example: nfr symbolize --debug-dir build/ -o named.jfr app.jfr");
  }

  int run() override {
    if (target_.empty() && path_ == "-") return wrong_usage("with standard input, name the output with -o.");
    if (target_.empty()) target_ = stem_of(path_) + "-named.jfr";
    if (const Status usable = check_output(target_, {path_}); !usable)
      return wrong_usage(usable.error().message);
    const Result<DebugPlaces> places = debug_.places();
    if (!places) return wrong_usage(places.error().message);

    Output output(target_);
    jfr::RecordingRenamer renamer(*places);
    const auto add = [&](const consumer::Chunk& chunk) {
      output.write(renamer.add(chunk));
      return Status();
    };
    const auto finish = [&] {
      if (const int status = output.finish(); status != kDone) return status;
      const std::string summary = jfr::describe_renaming(renamer);
      if (target_ != "-") return print_result(fmt::format("Wrote {}\n{}", printable(target_), summary));
      note(summary);
      return int{kDone};
    };
    return process_recordings({path_}, consumer::in_order(add), finish, &output);
  }

 private:
  std::string path_;
  std::string target_;
  DebugOptions debug_;
};

}  // namespace

std::unique_ptr<Command> make_symbolize_command() { return std::make_unique<SymbolizeCommand>(); }

}  // namespace nfr::cli
