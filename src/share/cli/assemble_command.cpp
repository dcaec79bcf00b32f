#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "jfr/consumer/joiner.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {
namespace {

class AssembleCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("FILES", paths_, "Repositories or recordings, and then the recording to write", true);
    options.footer(
        "Joins what a killed recorder left, or the recordings of several processes, and mends a damaged "
        "file.\n"
        "The inputs are left as they are.");
  }

  int run() override {
    if (paths_.size() < 2) return wrong_usage("give a repository or recordings, and then the file to write.");
    const std::string target = std::move(paths_.back());
    paths_.pop_back();
    if (const Status usable = check_output(target, paths_); !usable)
      return wrong_usage(usable.error().message);
    // With `nfr assemble *.jfr`, the last of them would be lost.
    if (paths_.size() > 1 && is_taken(target))
      return wrong_usage(
          fmt::format("the output {} exists. To join several inputs, name a new file.", target));

    Output output(target);
    consumer::Joiner joiner;
    uint64_t chunks = 0;
    const auto add = [&](const consumer::Chunk& chunk) {
      output.write(joiner.add(chunk));
      chunks++;
      return Status();
    };
    const auto finish = [&] {
      const int status = output.finish();
      if (status == kDone)
        note(fmt::format("wrote {}: {}, {}", target, count_of(chunks, "chunk"), format_size(output.size())));
      return status;
    };
    return process_recordings(paths_, consumer::in_order(add), finish, &output);
  }

 private:
  std::vector<std::string> paths_;
};

}  // namespace

std::unique_ptr<Command> make_assemble_command() { return std::make_unique<AssembleCommand>(); }

}  // namespace nfr::cli
