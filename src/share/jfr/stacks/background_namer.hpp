#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "symbols/symbolizer.hpp"
#include "utilities/time.hpp"

namespace nfr::jfr {

// Names addresses on a thread of its own, so that no ring waits while debug data is read. The thread lasts
// for one batch, and so an idle recorder has none, and can fork.
class BackgroundNamer {
 public:
  struct Request {
    // Null for the kernel.
    std::shared_ptr<const Module> module;
    Module::Files files;
    Address offset = 0;
    // The answer. The kernel's function has no name where it hides them.
    std::vector<SourceFrame> frames;
  };
  using Batch = std::vector<Request>;

  explicit BackgroundNamer(const std::vector<std::string>& debug_directories)
      : symbolizer_(debug_directories) {}
  BackgroundNamer(const BackgroundNamer&) = delete;
  ~BackgroundNamer();

  bool is_busy() const { return is_busy_; }
  // It must not be busy. Where no thread can be had, the work is left to the next take().
  void start(Batch batch, bool may_use_thread);
  // It must be busy. Empty if the batch is not done within that time.
  std::optional<Batch> take(Nanos patience);
  // It must not be busy.
  Symbolizer& symbolizer();

 private:
  void name(Batch& batch);

  Symbolizer symbolizer_;
  Batch batch_;
  bool is_busy_ = false;
  std::thread thread_;
  std::mutex mutex_;
  std::condition_variable done_;
  bool is_done_ = false;
};

}  // namespace nfr::jfr
