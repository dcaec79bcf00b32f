#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "jfr/recorder/assembly.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {
namespace {

class AssembleCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("REPOSITORY", repository_, "The directory of chunks, or the one that holds it");
    options.positional("FILE", output_, "The recording to write");
    options.footer("For a recorder that was killed. The repository is left as it is.");
  }

  int run() override {
    const Result<jfr::Assembly> assembly = jfr::assemble(repository_, output_);
    if (!assembly) return fail(assembly.error().message);
    for (const Error& error : assembly->left_out) note("left out " + error.message);
    note(fmt::format("wrote {}: {}, {}, from {}", printable(output_), count_of(assembly->chunks, "chunk"),
                     format_size(assembly->size), printable(assembly->directory)));
    return assembly->left_out.empty() ? kDone : kDamagedInput;
  }

 private:
  std::string repository_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_assemble_command() { return std::make_unique<AssembleCommand>(); }

}  // namespace nfr::cli
