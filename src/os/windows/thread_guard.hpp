#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "windows/system.hpp"

namespace nfr::os {

// A suspended thread stays so when whoever suspended it dies. So a second nfr process waits for the
// recorder's end, and then resumes the thread that the recorder had named to it.
class ThreadGuard {
 public:
  static constexpr std::string_view kOption = "--guard-threads";

  static Result<std::unique_ptr<ThreadGuard>> start();

  // The other process's work, given the words after kOption. Returns its exit status.
  static int serve(std::span<const std::string> words);

  ThreadGuard() = default;
  ThreadGuard(const ThreadGuard&) = delete;
  ~ThreadGuard();

  bool is_alive() const { return !process_.is_signaled(); }

  // Before the thread is suspended, and after it is resumed. Resuming a thread that runs does nothing.
  void hold(ThreadId thread) { held_->store(static_cast<DWORD>(thread)); }
  void release() { held_->store(0); }

 private:
  Handle process_;
  Handle dismissal_;
  // In memory that both processes map.
  std::atomic<DWORD>* held_ = nullptr;
};

}  // namespace nfr::os
