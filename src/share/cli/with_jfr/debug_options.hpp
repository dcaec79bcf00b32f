#pragma once

#include <set>

#include "cli/command.hpp"
#include "cli/progress.hpp"
#include "symbols/debug_places.hpp"
#include "symbols/debuginfod.hpp"

namespace nfr::cli {

// For the commands that look for a recorded build's files: --debug-dir, and the servers of DEBUGINFOD_URLS.
class DebugOptions final : DownloadWatcher {
 public:
  void declare(Options& options);
  // They tell of each problem once, on standard error. This must outlive them.
  Result<DebugPlaces> places();

 private:
  void on_progress(const std::string& build_id, uint64_t done, uint64_t total) override;
  void on_end() override { progress_.reset(); }
  void on_problem(const std::string& problem) override;

  std::vector<std::string> directories_;
  std::optional<Progress> progress_;
  std::set<std::string> told_;
};

}  // namespace nfr::cli
