#pragma once

#include "symbols/debug_locator.hpp"
#include "utilities/result.hpp"

namespace nfr {

class DownloadWatcher {
 public:
  virtual ~DownloadWatcher() = default;

  // Many times a second. `total` is 0 while it is not known.
  virtual void on_progress(const std::string& build_id, uint64_t done, uint64_t total) = 0;
  virtual void on_end() = 0;
  virtual void on_problem(const std::string& problem) = 0;
};

// Asks the servers of DEBUGINFOD_URLS, and keeps what they send in the cache that other tools use too. It
// waits for the network, so it is not for a recorder. The watcher must outlive it.
Result<std::shared_ptr<DebugLocator>> open_debuginfod(DownloadWatcher& watcher);

}  // namespace nfr
