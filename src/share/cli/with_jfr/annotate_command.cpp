#include <fmt/format.h>

#include "cli/filter_options.hpp"
#include "cli/input.hpp"
#include "cli/with_jfr/debug_options.hpp"
#include "report/annotate/listing.hpp"
#include "symbols/recorded_build.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {
namespace {

class AnnotateCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positional("FILE", path_, "A recording of nfr's, or a repository");
    options.positional("FUNCTION", pattern_, "As `nfr view hot-methods` names it; * stands for any part");
    options.option("--binary", "FILE", binary_, "The program or library, if it is not where it was recorded");
    debug_.declare(options);
    options.option("--context", "N", context_,
                   "Show N instructions around each with samples (default: all of a short function, else 4)");
    options.flag("--json", json_, "Every instruction, as JSON");
    options.footer(
        "A sample falls on the instruction that was next to run, so look at the one before too.\n"
        "Example: nfr annotate app.jfr 'Parser::next'");
  }

  int run() override {
    const Result<size_t> context =
        parse_count("--context", context_.empty() ? "0" : context_, 0, "a number of instructions");
    if (!context) return wrong_usage(context.error().message);
    const Result<DebugPlaces> places = debug_.places();
    if (!places) return wrong_usage(places.error().message);
    places_ = *places;
    return process_recordings({path_}, consumer::visitor_of(samples_), [&] {
      return write(context_.empty() ? std::nullopt : std::optional(*context));
    });
  }

 private:
  // If no copy of the build is found, the recorded path shows why it will not do.
  std::string path_of(const report::InstructionProfile::Hits& hits) {
    if (!binary_.empty()) return binary_;
    const std::string recorded = samples_.path_of(hits);
    const DebugFile found = find_code_of_build({recorded, hits.build_id}, places_);
    return found ? found.origin.path : recorded;
  }

  Result<report::Listing> list(const report::InstructionProfile::Hits& hits) {
    const std::string path = path_of(hits);
    const auto refuse = [&](const std::string& cause) {
      return Error{fmt::format("cannot annotate {} from {}: {}.", hits.function,
                               path.empty() ? hits.module : path, cause)};
    };
    if (path.empty()) return refuse("the recording does not say where that was. Name it with --binary");
    auto& [module, names] = modules_[path];
    if (module == nullptr) {
      auto file = os::map_file(path);
      if (!file) return refuse(file.error().message + ". --binary names a copy");
      module = std::make_unique<Module>(modules_.size(), path, std::move(*file));
      names = ModuleNames::read(*module, places_);
    }
    Result<report::Listing> listing = report::Listing::make(hits, *module, *names);
    if (!listing) return refuse(listing.error().message);
    if (hits.build_id.empty())
      note(fmt::format("warning: {} has no build id, so only its names were checked.", path));
    return listing;
  }

  int write(std::optional<size_t> context) {
    const auto found = samples_.find(pattern_);
    if (!found) return wrong_usage(found.error().message + '.');
    std::string text;
    std::string refusals;
    report::Json json(text);
    if (json_) json.open('{').member("samples", samples_.profile().samples).key("functions").open('[');
    size_t listed = 0;
    for (const report::InstructionProfile::Hits* hits : *found) {
      const Result<report::Listing> listing = list(*hits);
      if (!listing) {
        refusals += listing.error().message + '\n';
      } else if (listed++; json_) {
        listing->write(json);
      } else {
        text += (text.empty() ? "" : "\n") + listing->text(samples_.profile(), context);
      }
    }
    if (json_) json.close(']').close('}');
    const int status = listed > 0 ? print_result(json_ ? text + '\n' : text) : kDone;
    if (const uint64_t missing = samples_.without_address(pattern_); missing > 0)
      note(fmt::format(
          "left out: {} without an address, from a chunk that was not finished or did not record them.",
          count_of(missing, "sample")));
    return refusals.empty() ? status : fail(refusals);
  }

  std::string path_;
  std::string pattern_;
  std::string binary_;
  std::string context_;
  DebugOptions debug_;
  DebugPlaces places_;
  bool json_ = false;
  report::InstructionProfile samples_;
  std::map<std::string, std::pair<std::unique_ptr<Module>, std::unique_ptr<ModuleNames>>> modules_;
};

}  // namespace

std::unique_ptr<Command> make_annotate_command() { return std::make_unique<AnnotateCommand>(); }

}  // namespace nfr::cli
