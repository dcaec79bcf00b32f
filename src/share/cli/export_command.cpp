#include <fmt/core.h>

#include "cli/filter_options.hpp"
#include "cli/input.hpp"
#include "report/collapsed.hpp"
#include "report/totals.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

constexpr std::string_view kFormats[] = {"collapsed"};

class ExportCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("FILE", paths_, kInputHelp, true);
    options.option("--format", "FORMAT", format_,
                   "collapsed (the default): `root;...;leaf COUNT` for each stack");
    profile_options_.declare(options);
    options.option("-o,--output", "OUT", output_path_, "Write to OUT instead of standard output");
    options.footer("Example: nfr export --format collapsed -o app.collapsed app.jfr");
  }

  int run() override {
    if (format_ != kFormats[0]) {
      return wrong_usage(fmt::format("unknown format '{}'{}.\nThe formats are: {}.", format_,
                                     suggestion(format_, kFormats), kFormats[0]));
    }
    if (const Status usable = check_output(output_path_, paths_); !usable)
      return wrong_usage(usable.error().message);
    const Result<report::ProfileRequest> request = profile_options_.resolve(paths_);
    if (!request) return wrong_usage(request.error().message);
    report::Profile profile{*request};
    report::CallTree calls;
    const auto add = [&](const report::ChunkSamples& samples) {
      for (const auto& stack : samples.stacks)
        calls.add_samples(calls.place(samples.frames_of(stack)), stack.count);
    };
    return process_recordings(
        paths_, [&](const consumer::Chunk& chunk) { return profile.read(chunk, add); },
        [&] { return write(profile, calls); });
  }

 private:
  int write(const report::Profile& profile, const report::CallTree& calls) const {
    Output output(output_path_);
    report::write_collapsed(profile.functions, calls, output.sink());
    const int status = output.finish();
    if (profile.samples == 0) note(report::why_empty(profile));
    if (report::has_notable_losses(profile)) note(report::describe_losses(profile));
    return status;
  }

  std::vector<std::string> paths_;
  ProfileOptions profile_options_;
  std::string format_{kFormats[0]};
  std::string output_path_ = "-";
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace nfr::cli
