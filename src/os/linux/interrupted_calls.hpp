#pragma once

#include <map>

#include "linux/thread_registers.hpp"
#include "utilities/time.hpp"

namespace nfr::os {

// Whether the stop has ended a call that was waiting, or about to.
bool was_waiting(const StoppedThread& stopped);

// A ptrace stop ends a system call as a signal would. The kernel repeats most calls by itself, and this sees
// to the others.
class InterruptedCalls {
 public:
  void mend(pid_t process, pid_t thread, const StoppedThread& stopped);
  // False while the thread may be repeating a long call, which would otherwise never get to its end.
  bool may_stop(pid_t process, pid_t thread);

 private:
  // By thread, the CPU time that it must reach first.
  std::map<pid_t, Nanos> undisturbed_until_;
};

}  // namespace nfr::os
