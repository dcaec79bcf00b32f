#include "cli/command.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"
#include "report/summary.hpp"

namespace nfr::cli {
namespace {

class SummaryCommand final : public Command {
 public:
  void declare(Options& options) override { options.positional("FILE", path_, kInputHelp); }

  int run() override {
    report::Summary summary;
    const auto add = [&](const consumer::Chunk& chunk) {
      summary.add(chunk);
      return Status();
    };
    return process_recording(path_, add, [&] { return print_result(summary.format()); });
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> make_summary_command() { return std::make_unique<SummaryCommand>(); }

}  // namespace nfr::cli
