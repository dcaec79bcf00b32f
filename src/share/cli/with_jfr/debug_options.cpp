#include "cli/with_jfr/debug_options.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {

void DebugOptions::declare(Options& options) {
  options.repeated_option(
      "--debug-dir", "DIR", directories_,
      "Look here too: a tree of build ids, or any folder of debug files and unstripped binaries");
}

Result<DebugPlaces> DebugOptions::places() {
  for (const std::string& directory : directories_) {
    if (std::error_code ignored; !std::filesystem::exists(directory, ignored))
      return Error{fmt::format("--debug-dir: {} does not exist.", printable(directory))};
  }
  DebugPlaces places = DebugPlaces::with_folders(directories_);
  places.report = [this](const std::string& problem) { on_problem(problem); };
  if (const char* servers = std::getenv("DEBUGINFOD_URLS"); servers != nullptr && !trim(servers).empty()) {
    Result<std::shared_ptr<DebugLocator>> debuginfod = open_debuginfod(*this);
    debuginfod ? places.locators.push_back(*debuginfod)
               : on_problem("DEBUGINFOD_URLS is not used: " + debuginfod.error().message);
  }
  return places;
}

void DebugOptions::on_progress(const std::string& build_id, uint64_t done, uint64_t total) {
  const std::string_view shown = std::string_view(build_id).substr(0, 12);
  if (!progress_)
    progress_.emplace(0, true).tell_now(fmt::format("nfr: asking debuginfod for build {}", shown));
  if (total > 0)
    progress_->tell(
        fmt::format("nfr: downloading build {}: {} of {}", shown, format_size(done), format_size(total)));
}

void DebugOptions::on_problem(const std::string& problem) {
  if (told_.insert(problem).second) note("warning: " + printable(problem) + '.');
}

}  // namespace nfr::cli
