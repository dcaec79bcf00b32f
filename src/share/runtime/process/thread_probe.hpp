#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/cpu/cpu_abi.hpp"
#include "runtime/ids.hpp"
#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr::os {

// Counters that only grow. A thread whose counters are as they were has not run.
struct ThreadActivity {
  // May lag by a tick while the thread is on a processor.
  Nanos cpu = 0;
  // Ready, but without a processor.
  Nanos queued = 0;
  uint64_t turns = 0;
  // Where the counters are too coarse to show that it has run, this differs if it stands somewhere else.
  uint64_t position = 0;

  bool operator==(const ThreadActivity&) const = default;
};

// How often a thread has left its processor: to wait, and while it could have gone on.
struct ContextSwitches {
  uint64_t voluntary = 0;
  uint64_t involuntary = 0;
};

enum class ThreadState { kRunning, kSleeping, kDiskWait, kStopped, kEnded };

// What is not known, or not permitted, is empty.
struct ThreadWait {
  std::string system_call;
  // The function of the kernel that it waits in.
  std::string channel;
  Address pc = 0;
  Address stack_pointer = 0;
};

// It is not misled when the id is used again.
class ThreadProbe {
 public:
  virtual ~ThreadProbe() = default;
  // Empty once the thread is gone.
  virtual std::optional<ThreadActivity> activity() = 0;
  virtual ThreadState state() = 0;
  virtual ThreadWait wait() = 0;
  // For a user who needs to see each wait, even if that costs more.
  virtual void follow_waits() {}
  // All the registers at the last wait(), where the system gives them. Otherwise null.
  virtual const Frame* registers() const { return nullptr; }
  // Only that part of it, for those who ask often.
  virtual std::string wait_channel() { return wait().channel; }
  // Empty if the thread is gone, or the system does not count them.
  virtual std::optional<ContextSwitches> switches() { return std::nullopt; }
  // An estimate, in coarse steps.
  virtual Nanos system_time() = 0;
};

Result<std::unique_ptr<ThreadProbe>> probe_thread(ProcessId process, ThreadId thread);

}  // namespace nfr::os
