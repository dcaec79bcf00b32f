#pragma once

// What Linux's C libraries do differently. find_next_function, is_single_threaded and call_on_exit go in the
// same file.

#include <link.h>
#include <signal.h>

namespace nfr::agent_port {

bool is_musl();
// The agent's entry in the loader's list, or null.
const link_map* find_own_module();
// Names the thread that a SIGEV_THREAD_ID event goes to.
void address_event(sigevent& event, pid_t thread);
// Runs `work` on this stack, in the process's memory but with a copy of its descriptors, and waits for it.
// The caller blocks all signals.
void run_with_own_descriptors(int (*work)(void*), void* argument, void* stack_top);

}  // namespace nfr::agent_port
