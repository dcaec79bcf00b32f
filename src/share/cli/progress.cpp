#include "cli/progress.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/file.hpp"
#include "runtime/host/file_stream.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {

Progress::Progress(uint64_t total, bool is_wanted)
    : total_(total),
      is_shown_(is_wanted && os::is_terminal(stderr)),
      next_(std::chrono::steady_clock::now() + std::chrono::milliseconds(500)) {}

bool Progress::is_due() {
  if (!is_shown_ || std::chrono::steady_clock::now() < next_) return false;
  next_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
  return true;
}

void Progress::advance(uint64_t bytes) {
  done_ += bytes;
  if (!is_due()) return;
  show(done_ > total_ || total_ == 0 ? fmt::format("nfr: read {}", format_size(done_))
                                     : fmt::format("nfr: read {} of {} ({}%)", format_size(done_),
                                                   format_size(total_), 100 * done_ / total_));
}

void Progress::show(const std::string& line) {
  if (line.empty() && width_ == 0) return;
  width_ = std::max(width_, line.size());
  std::fputs(fmt::format("{:<{}}\r", line, width_).c_str(), stderr);
}

}  // namespace nfr::cli
