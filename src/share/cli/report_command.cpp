#include "cli/filter_options.hpp"
#include "cli/input.hpp"
#include "cli/page_output.hpp"
#include "report/page/report_page.hpp"

namespace nfr::cli {
namespace {

class ReportCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("FILE", paths_, kInputHelp, true);
    options.option("-o,--output", "OUT", output_path_, "The page (default: FILE's name with .html)");
    options.option("--title", "TEXT", title_, "In place of the program's name");
    profile_options_.declare(options);
    options.footer("The page needs no other file and no network.\nExample: nfr report -o app.html app.jfr");
  }

  int run() override {
    const Result<std::string> path = page_path(output_path_, paths_, ".html");
    if (!path) return wrong_usage(path.error().message);
    const Result<analysis::ProfileRequest> request = profile_options_.resolve(paths_);
    if (!request) return wrong_usage(request.error().message);
    report::Report report(*request);
    return process_for_page(paths_, report.calls(), nullptr, consumer::visitor_of(report), [&] {
      const std::string page =
          report.html(title_, name_of_inputs(paths_), {paths_, profile_options_.given()});
      note_gaps(report.profile());
      return write_page(*path, page);
    });
  }

 private:
  std::vector<std::string> paths_;
  std::string output_path_;
  std::string title_;
  ProfileOptions profile_options_;
};

}  // namespace

std::unique_ptr<Command> make_report_command() { return std::make_unique<ReportCommand>(); }

}  // namespace nfr::cli
