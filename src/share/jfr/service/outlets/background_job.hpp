#pragma once

#include <atomic>
#include <functional>

#include "runtime/host/helper_thread.hpp"
#include "runtime/host/network.hpp"

namespace nfr::jfr {

// One piece of work at a time, on a thread that lasts as long as the work. What the work touches is its own
// from start() until it has been collected, so nothing needs a lock.
class BackgroundJob {
 public:
  explicit BackgroundJob(std::unique_ptr<os::Doorbell> bell) : bell_(std::move(bell)) {}
  BackgroundJob(const BackgroundJob&) = delete;
  ~BackgroundJob() { stop(); }

  // The work must not throw.
  Status start(const char* name, std::function<void()> work) {
    is_done_ = must_stop_ = false;
    return os::start_helper_thread(thread_, name, [this, work = std::move(work)] {
      work();
      is_done_ = true;
      bell_->ring();
    });
  }

  // Until it has been collected.
  bool is_running() const { return thread_.joinable(); }
  void add_waits(os::WaitSet& waits) const {
    if (is_running()) waits.add(bell_->handle());
  }
  // True once, when the work is done.
  bool collect() { return is_done_ && stop(); }
  // Asks the work to return soon, and collects it. `wake` ends what it may be waiting in. False if there was
  // none.
  bool stop(const std::function<void()>& wake = nullptr) {
    if (!is_running()) return false;
    must_stop_ = true;
    if (wake) wake();
    thread_.join();
    bell_->reset();
    return true;
  }
  // For the work.
  bool must_stop() const { return must_stop_; }

 private:
  std::unique_ptr<os::Doorbell> bell_;
  std::atomic<bool> is_done_ = false;
  std::atomic<bool> must_stop_ = false;
  std::thread thread_;
};

}  // namespace nfr::jfr
