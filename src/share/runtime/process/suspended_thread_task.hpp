#pragma once

#include <functional>
#include <memory>

#include "runtime/cpu/cpu_abi.hpp"
#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr::os {

// Runs a task on another process's thread while that stands still. The thread loses no signal, a system call
// that the stop has interrupted goes on, and the recorder's death lets the thread go.
// One thread of the recorder makes, uses and destroys it, and then ends.
class SuspendedThreadTask {
 public:
  enum class Place { kOwnCode, kSystemCall, kWait };
  // It must be quick: copy now, and unwind later.
  using Task = std::function<void(ProcessId, ThreadId, const Frame& top, Place)>;

  virtual ~SuspendedThreadTask() = default;

  // True while the thread must not be asked, since stops have kept one of its system calls from ending.
  virtual bool spares(ProcessId, ThreadId) { return false; }
  // Asks a thread to stop. False if it is gone, may not be stopped, or has been asked already.
  virtual bool request(ProcessId process, ThreadId thread) = 0;
  // Runs the task on each thread as it stops, and resumes it. Returns when none is left, or at the deadline:
  // a thread without a processor, or deep in the system, takes its time and is left for the next call.
  virtual void run_until(Nanos deadline) = 0;
};

Result<std::unique_ptr<SuspendedThreadTask>> make_suspended_thread_task(SuspendedThreadTask::Task task);

}  // namespace nfr::os
