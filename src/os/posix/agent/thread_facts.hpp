#pragma once

// What the POSIX timers.cpp needs of thread_facts.cpp.

#include <signal.h>

namespace nfr::agent_port {

// Sets how a timer's signal is sent: to the calling thread if the system can, and otherwise to the process.
void direct_at_calling_thread(sigevent& event);

}  // namespace nfr::agent_port
