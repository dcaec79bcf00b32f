#pragma once

#include <functional>
#include <map>
#include <optional>

#include "linux/thread_registers.hpp"
#include "runtime/machine/cpu_performance.hpp"

namespace nfr::os {

// Some calls throw their work away when they are interrupted, as fallocate on tmpfs did before 2024.
// One that takes longer than an interval would never end. So a thread whose call has been interrupted several
// times in a row is spared, each time for twice the CPU time that its last attempt had.
class RestartBackoff {
 public:
  // Empty once the thread is gone.
  using Clock = std::function<std::optional<CpuTimes>(pid_t process, pid_t thread)>;

  explicit RestartBackoff(Clock clock) : clock_(std::move(clock)) {}

  // For every stop, in a call or not.
  void note_stop(pid_t process, pid_t thread, const StoppedThread& stopped);
  bool spares(pid_t process, pid_t thread);

 private:
  struct Streak {
    StoppedThread first;
    int length = 0;
    CpuTimes at_last_stop;
    Nanos spared_for = 0;
  };

  Clock clock_;
  std::map<pid_t, Streak> streaks_;
};

}  // namespace nfr::os
