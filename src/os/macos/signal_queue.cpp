#include "posix/signal_queue.hpp"

namespace nfr::os {

bool is_real_time_signal(int) { return false; }

bool take_pending_signal(int signal) {
  sigset_t set;
  if (sigpending(&set) != 0 || sigismember(&set, signal) != 1) return false;
  sigemptyset(&set);
  sigaddset(&set, signal);
  int taken = 0;
  return sigwait(&set, &taken) == 0;
}

void send_signal_with_value(pid_t process, int signal, sigval) { kill(process, signal); }

}  // namespace nfr::os
