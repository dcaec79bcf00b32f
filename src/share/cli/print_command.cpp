#include "cli/filter_options.hpp"
#include "cli/input.hpp"
#include "cli/type_options.hpp"
#include "report/print/event_printer.hpp"

namespace nfr::cli {
namespace {

class PrintCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("FILE", paths_, kInputHelp, true);
    options.flag("--json", json_, "As JSON");
    options.flag("--xml", xml_, "As XML");
    options.flag("--exact", exact_, "As text, with times and numbers in full");
    declare_type_options(options, options_.types);
    options.option("--stack-depth", "N", stack_depth_,
                   "Show N frames of a stack (default " + stack_depth_ + ")");
    filters_.declare(options);
    options.footer("Example: nfr print --json --events CPULoad,'Thread*' app.jfr");
  }

  int run() override {
    using enum report::PrintOptions::Style;
    if (int{json_} + int{xml_} + int{exact_} > 1)
      return wrong_usage("give only one of --json, --xml and --exact.");
    options_.style = json_ ? kJson : xml_ ? kXml : exact_ ? kExactText : kText;
    const Result<size_t> depth = parse_count("--stack-depth", stack_depth_, 0, "a number of frames");
    if (!depth) return wrong_usage(depth.error().message);
    options_.stack_depth = *depth;
    const Result<analysis::Filter> filter = filters_.resolve(paths_);
    if (!filter) return wrong_usage(filter.error().message);
    options_.filter = *filter;

    Output output;
    report::EventPrinter printer(options_, output.sink());
    const auto finish = [&] {
      printer.finish();
      const int status = output.finish();
      if (!printer.knows_types()) note_no_type_matches();
      return status;
    };
    return process_recordings(
        paths_, [&](const consumer::Chunk& chunk) { return printer.read(chunk); }, finish, &output);
  }

 private:
  std::vector<std::string> paths_;
  bool json_ = false;
  bool xml_ = false;
  bool exact_ = false;
  report::PrintOptions options_;
  std::string stack_depth_ = std::to_string(options_.stack_depth);
  FilterOptions filters_;
};

}  // namespace

std::unique_ptr<Command> make_print_command() { return std::make_unique<PrintCommand>(); }

}  // namespace nfr::cli
