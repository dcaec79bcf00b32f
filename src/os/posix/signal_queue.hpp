#pragma once

// What needs POSIX's real-time signals, which not every system has.

#include <signal.h>

namespace nfr::os {

// Whether it is delivered as often as it is sent.
bool is_real_time_signal(int signal);
// Consumes a blocked signal without waiting. False if it is not pending.
bool take_pending_signal(int signal);
void send_signal_with_value(pid_t process, int signal, sigval value);

}  // namespace nfr::os
