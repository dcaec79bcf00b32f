#include <fmt/format.h>

#include "cli/filter_options.hpp"
#include "cli/input.hpp"
#include "report/view/view.hpp"

namespace nfr::cli {
namespace {

std::string list_of_views() {
  constexpr size_t kPerLine = 4;
  const std::vector<std::string_view> names = report::view_names();
  std::string text = "Views:";
  for (size_t i = 0; i < names.size(); i++) {
    const bool ends_line = (i + 1) % kPerLine == 0 || i + 1 == names.size();
    text += fmt::format("{}{:<{}}", i % kPerLine == 0 ? "\n  " : "", names[i], ends_line ? 0 : 26);
  }
  return text;
}

class ViewCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("VIEW", name_, "A view, an event type, all-views or all-events");
    options.suggest("VIEW", report::view_names());
    options.positionals("FILE", paths_, kInputHelp, true);
    options.flag("--json", options_.json, "As JSON");
    options.option("--function", "NAME", options_.function,
                   "For hot-methods: who calls the functions with NAME in their name, and whom they call");
    options.option("--by", "GROUP", grouping_,
                   "For hot-methods: a row for each process, thread, module, file, line, caller, cgroup, "
                   "container, pod or unit");
    options.suggest("--by", report::kGroupingNames);
    profile_.declare(options);
    options.option("--limit", "N", limit_, "Show N rows; 0 shows all (default for hot-methods: 25)");
    options.option("--width", "N", width_,
                   fmt::format("Shorten texts to fit N columns (default {})", width_));
    options.option("--cell-height", "N", cell_height_, "Let a long text take N lines");
    options.option("--truncate", "MODE", truncate_, "Cut a long text at its end (the default) or beginning");
    options.suggest("--truncate", std::array<std::string_view, 2>{"beginning", "end"});
    options.flag("--verbose", options_.verbose, "Say which events and fields feed the view");
    options.footer(
        list_of_views() +
        "\n\nSelf counts the samples taken in a function itself; Total adds those in what it called.\n"
        "Example: nfr view hot-methods --thread 'worker*' --begin 10s app.jfr");
  }

  int run() override {
    if (const Status resolved = resolve_options(); !resolved) return wrong_usage(resolved.error().message);
    const Result<std::unique_ptr<report::View>> made = report::make_view(name_, options_);
    if (!made) return wrong_usage(made.error().message + '.');
    report::View& view = **made;
    const auto finish = [&] {
      Output output;
      const Status written = view.write(output.sink());
      return written ? output.finish() : wrong_usage(written.error().message + '.');
    };
    return process_recordings(
        paths_, [&](const consumer::Chunk& chunk) { return view.read(chunk); }, finish);
  }

 private:
  Status resolve_options() {
    const Result<size_t> width =
        parse_count("--width", width_, report::ViewOptions::kNarrowest, "a number of columns");
    const Result<size_t> height = parse_count("--cell-height", cell_height_, 1, "a number of lines");
    const Result<size_t> limit = parse_count("--limit", limit_.empty() ? "0" : limit_, 0, "a number of rows");
    for (const Result<size_t>* count : {&width, &height, &limit}) {
      if (!*count) return count->error();
    }
    if (truncate_ != "end" && truncate_ != "beginning")
      return Error{fmt::format("--truncate takes end or beginning, not '{}'.", truncate_)};
    const Result<analysis::ProfileRequest> request = profile_.resolve(paths_);
    if (!request) return request.error();
    static_cast<analysis::ProfileRequest&>(options_) = *request;
    const Result<size_t> grouping = parse_choice("--by", grouping_, report::kGroupingNames);
    if (!grouping) return grouping.error();
    options_.grouping = static_cast<analysis::Grouping>(*grouping);
    options_.width = *width;
    options_.cell_height = *height;
    options_.cuts_beginning = truncate_ == "beginning";
    if (!limit_.empty()) options_.limit = *limit;
    return {};
  }

  std::string name_;
  std::vector<std::string> paths_;
  report::ViewOptions options_;
  ProfileOptions profile_;
  std::string width_ = std::to_string(options_.width);
  std::string limit_;
  std::string grouping_ = "function";
  std::string cell_height_ = "1";
  std::string truncate_ = "end";
};

}  // namespace

std::unique_ptr<Command> make_view_command() { return std::make_unique<ViewCommand>(); }

}  // namespace nfr::cli
