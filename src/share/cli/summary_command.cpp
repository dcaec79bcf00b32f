#include "cli/command.hpp"
#include "cli/input.hpp"
#include "report/print/summary.hpp"

namespace nfr::cli {
namespace {

class SummaryCommand final : public Command {
 public:
  void declare(Options& options) override { options.positionals("FILE", paths_, kInputHelp, true); }

  int run() override {
    report::Summary summary;
    const auto add = [&](const consumer::Chunk& chunk) {
      summary.add(chunk);
      return Status();
    };
    return process_recordings(paths_, consumer::in_order(add),
                              [&] { return print_result(summary.format()); });
  }

 private:
  std::vector<std::string> paths_;
};

}  // namespace

std::unique_ptr<Command> make_summary_command() { return std::make_unique<SummaryCommand>(); }

}  // namespace nfr::cli
