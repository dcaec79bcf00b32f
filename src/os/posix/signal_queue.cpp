#include "posix/signal_queue.hpp"

namespace nfr::os {

bool is_real_time_signal(int signal) { return signal >= SIGRTMIN; }

bool take_pending_signal(int signal) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, signal);
  const timespec now{};
  return sigtimedwait(&wanted, nullptr, &now) == signal;
}

void send_signal_with_value(pid_t process, int signal, sigval value) { sigqueue(process, signal, value); }

}  // namespace nfr::os
