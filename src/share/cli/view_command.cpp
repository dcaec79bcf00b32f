#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"
#include "report/hot_methods.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

using report::kViews;
constexpr size_t kNarrowest = report::TableLimits::kNarrowest;

class ViewCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("VIEW", view_, "What to show: hot-methods");
    options.positional("FILE", path_, kInputHelp);
    options.flag("--wall", wall_, kWallHelp);
    options.option("--width", "N", width_,
                   fmt::format("Shorten names to fit N columns (default {})", width_));
    options.option("--limit", "N", rows_, fmt::format("Show N rows; 0 shows all (default {})", rows_));
    options.footer(
        "Self counts the samples taken in a function itself; Total adds those in what it called.\n"
        "Example: nfr view hot-methods app.jfr");
  }

  int run() override {
    if (view_ != kViews[0]) {
      return wrong_usage(fmt::format("unknown view '{}'{}.\nThe views are: {}.", view_,
                                     suggestion(view_, kViews), kViews[0]));
    }
    const std::optional<size_t> width = parse_number<size_t>(width_);
    if (!width || *width < kNarrowest) {
      return wrong_usage(
          fmt::format("--width takes a number of columns, {} or more, not '{}'.", kNarrowest, width_));
    }
    const std::optional<size_t> rows = parse_number<size_t>(rows_);
    if (!rows)
      return wrong_usage(fmt::format("--limit takes a number of rows, or 0 for all, not '{}'.", rows_));

    report::Profile profile{.is_wall_clock = wall_};
    return process_recording(
        path_, [&](const consumer::Chunk& chunk) { return profile.add(chunk); },
        [&] {
          return print_result(report::format_hot_methods(profile, {*width, *rows}));
        });
  }

 private:
  std::string view_;
  std::string path_;
  bool wall_ = false;
  std::string width_ = std::to_string(report::TableLimits().width);
  std::string rows_ = std::to_string(report::TableLimits().rows);
};

}  // namespace

std::unique_ptr<Command> make_view_command() { return std::make_unique<ViewCommand>(); }

}  // namespace nfr::cli
