#pragma once

// A warm-up file is a recording of nfr.WarmupRequest events. doc/warm-start.md gives its fields.

#include <memory>
#include <string>
#include <vector>

#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr::warmup {

inline constexpr size_t kMaxBytes = 64 << 20;

struct Request {
  std::string kind;
  std::string bytes;
  // Since the epoch.
  Nanos time = 0;
};
using Requests = std::vector<std::shared_ptr<const Request>>;

// Gives the requests that are whole. Fails, saying why, for a file that is not this application's.
Result<Requests> read_requests(const std::string& path, const std::string& application);
// Replaces the file at once, with one that only its owner can read.
Status write_requests(const std::string& path, const std::string& application, const Requests& requests);

}  // namespace nfr::warmup
