#include <fmt/format.h>

#include "cli/filter_options.hpp"
#include "cli/input.hpp"
#include "cli/page_output.hpp"
#include "report/page/flame_page.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

class FlameCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("FILE", paths_, std::string(kInputHelp) + "; or one file of collapsed stacks", true);
    options.option("-o,--output", "OUT", output_path_,
                   "OUT.html or OUT.svg (default: FILE's name with .flame.html)");
    options.option("--format", "FORMAT", format_, "html or svg, where OUT does not say");
    options.suggest("--format", std::array<std::string_view, 2>{"html", "svg"});
    options.flag("--inverted", options_.is_inverted,
                 "Start from where the samples were taken, and show the callers");
    options.option("--title", "TEXT", options_.title, "In place of the file's name");
    profile_options_.declare_root(options);
    profile_options_.declare(options);
    options.footer("Example: nfr flame -o app.svg --thread 'worker*' app.jfr");
  }

  int run() override {
    if (format_.empty()) {
      const size_t dot = base_name(output_path_).rfind('.');
      format_ = dot == std::string::npos ? "html" : lowercase(base_name(output_path_).substr(dot + 1));
    }
    if (format_ != "html" && format_ != "htm" && format_ != "svg")
      return wrong_usage(fmt::format(
          "a flame graph is html or svg, not '{}'. End the output's name so, or give --format.", format_));
    const Result<std::string> path = page_path(output_path_, paths_, ".flame." + format_);
    if (!path) return wrong_usage(path.error().message);
    const Result<analysis::ProfileRequest> request = profile_options_.resolve(paths_);
    if (!request) return wrong_usage(request.error().message);
    if (options_.title.empty()) options_.title = name_of_inputs(paths_);
    options_.origin = {paths_, profile_options_.given()};
    analysis::CallProfile calls(request->with(analysis::Detail::kFrames));
    TextInput text;
    return process_for_page(paths_, calls, &text, consumer::visitor_of(calls), [&] {
      if (text.has_two_counts)
        note(fmt::format("each line has two counts, and this shows the second. `nfr diff {}` compares them.",
                         paths_[0]));
      note_gaps(calls.profile);
      return write_page(*path, (format_ == "svg" ? report::flame_svg : report::flame_html)(calls, options_));
    });
  }

 private:
  std::vector<std::string> paths_;
  std::string output_path_;
  std::string format_;
  report::FlameOptions options_;
  ProfileOptions profile_options_;
};

}  // namespace

std::unique_ptr<Command> make_flame_command() { return std::make_unique<FlameCommand>(); }

}  // namespace nfr::cli
