#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace nfr::cli {

// One line on standard error, if that is a terminal and the work proves long. It is wiped at the end.
class Progress {
 public:
  // `total` is 0 if it is not known.
  Progress(uint64_t total, bool is_wanted);
  Progress(const Progress&) = delete;
  ~Progress() { show(""); }

  void advance(uint64_t bytes);
  // For other work than reading.
  void tell(const std::string& line) {
    if (is_due()) show(line);
  }
  void tell_now(const std::string& line) {
    if (is_shown_) show(line);
  }

 private:
  bool is_due();
  void show(const std::string& line);

  const uint64_t total_;
  const bool is_shown_;
  uint64_t done_ = 0;
  size_t width_ = 0;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace nfr::cli
