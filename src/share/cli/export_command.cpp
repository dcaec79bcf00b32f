#include <fmt/core.h>

#include <filesystem>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"
#include "report/collapsed.hpp"
#include "report/losses.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

constexpr std::string_view kFormats[] = {"collapsed"};

class ExportCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("FILE", path_, kInputHelp);
    options.option("--format", "FORMAT", format_,
                   "collapsed (the default): `root;...;leaf COUNT` for each stack");
    options.flag("--wall", wall_, kWallHelp);
    options.option("-o,--output", "OUT", output_path_, "Write to OUT instead of standard output");
    options.footer("Example: nfr export --format collapsed -o app.collapsed app.jfr");
  }

  int run() override {
    if (format_ != kFormats[0]) {
      return wrong_usage(fmt::format("unknown format '{}'{}.\nThe formats are: {}.", format_,
                                     suggestion(format_, kFormats), kFormats[0]));
    }
    if (output_path_.empty()) return wrong_usage("--output needs a file name.");
    if (std::error_code error;
        output_path_ != "-" && std::filesystem::equivalent(path_, output_path_, error)) {
      return wrong_usage(
          fmt::format("the output {} is the recording itself. Choose another name.", output_path_));
    }
    report::Profile profile{.is_wall_clock = wall_};
    return process_recording(
        path_, [&](const consumer::Chunk& chunk) { return profile.add(chunk); },
        [&] { return write(profile); });
  }

 private:
  int write(const report::Profile& profile) const {
    Output output(output_path_);
    report::write_collapsed(profile, [&](std::string_view text) { return output.write(text); });
    const int status = output.finish();
    if (profile.samples == 0) note(report::why_empty(profile));
    if (report::has_notable_losses(profile)) note(report::describe_losses(profile));
    return status;
  }

  std::string path_;
  bool wall_ = false;
  std::string format_{kFormats[0]};
  std::string output_path_ = "-";
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace nfr::cli
