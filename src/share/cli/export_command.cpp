#include <fmt/format.h>

#include "cli/filter_options.hpp"
#include "cli/input.hpp"
#include "report/coverage_text.hpp"
#include "report/export/exporter.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {
namespace {

constexpr std::string_view kFormats[] = {"collapsed", "pprof", "speedscope", "trace"};
constexpr std::array kExporters = {report::make_collapsed_exporter, report::make_pprof_exporter,
                                   report::make_speedscope_exporter, report::make_trace_exporter};

class ExportCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("FILE", paths_, kInputHelp, true);
    options.option("--format", "FORMAT", format_,
                   "collapsed (the default), pprof, speedscope, or trace for Perfetto");
    profile_options_.declare_root(options);
    profile_options_.declare(options);
    options.option("-o,--output", "OUT", output_path_, "Write to OUT instead of standard output");
    options.suggest("--format", kFormats);
    options.footer("Example: nfr export --format pprof -o app.pb.gz app.jfr");
  }

  int run() override {
    if (format_.empty() && (output_path_.ends_with(".gz") || output_path_.ends_with(".json") ||
                            output_path_.ends_with(".pprof")))
      note(
          "warning: this writes collapsed stacks, whatever the file is called. --format names another "
          "format.");
    if (format_.empty()) format_ = kFormats[0];
    const auto* format = std::ranges::find(kFormats, format_);
    if (format == std::end(kFormats)) {
      return wrong_usage(fmt::format("unknown format '{}'{}.\nThe formats are: {}.", format_,
                                     suggestion(format_, kFormats), join(kFormats, ", ")));
    }
    if (const Status usable = check_output(output_path_, paths_); !usable)
      return wrong_usage(usable.error().message);
    Output output(output_path_);
    if (format_ == "pprof" && output.is_terminal())
      return wrong_usage("pprof's format is binary. Name a file with -o, or use a pipe.");
    const Result<analysis::ProfileRequest> request = profile_options_.resolve(paths_);
    if (!request) return wrong_usage(request.error().message);
    if (format_ == "trace" && request->measure == analysis::Measure::kLive)
      return wrong_usage(
          "a trace shows what ran when, which the live heap does not say. Choose another format.");
    const std::unique_ptr<report::Exporter> exporter =
        kExporters[static_cast<size_t>(format - kFormats)](*request);
    return process_recordings(paths_, consumer::visitor_of(*exporter), [&] {
      exporter->write(output.sink());
      const int status = output.finish();
      if (const analysis::Coverage& coverage = exporter->profile().coverage;
          coverage.is_partial() && !coverage.is_missed())
        note("this covers " + report::describe_coverage(coverage) + '.');
      for (const std::string& omission : exporter->omissions()) note(omission);
      note_gaps(exporter->profile());
      return status;
    });
  }

 private:
  std::vector<std::string> paths_;
  ProfileOptions profile_options_;
  std::string format_;
  std::string output_path_ = "-";
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace nfr::cli
