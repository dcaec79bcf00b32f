#pragma once

// What Linux's C libraries do differently. is_single_threaded and call_on_exit go in the same file.

#include <link.h>
#include <signal.h>

namespace nfr::agent_port {

bool is_musl();
// The agent's entry in the loader's list.
const link_map* find_own_module();
// Names the thread that a SIGEV_THREAD_ID event goes to.
void address_event(sigevent& event, pid_t thread);

}  // namespace nfr::agent_port
