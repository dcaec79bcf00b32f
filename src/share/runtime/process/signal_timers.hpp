#pragma once

#include <memory>

#include "runtime/ids.hpp"
#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr::os {

// It sends no signal once it has been destroyed, its thread has run another program, or the recorder has
// died.
class SignalTimer {
 public:
  virtual ~SignalTimer() = default;
};

// Timers that the recorder keeps on the CPU time of another process's threads, and that send the agent's
// signal. Unlike the agent's own they do not wait for the system's tick. An expiry while the thread is in the
// system sends nothing, so that no call is ever interrupted.
class SignalTimers {
 public:
  virtual ~SignalTimers() = default;

  // The agent knows their signals by this. It is not 0.
  virtual uint32_t tag() const = 0;
  // Fails unless the thread belongs to the process.
  virtual Result<std::unique_ptr<SignalTimer>> start(ProcessId process, ThreadId thread, Nanos period) = 0;
};

// The error says why this user can have none here.
Result<std::unique_ptr<SignalTimers>> open_signal_timers();

}  // namespace nfr::os
