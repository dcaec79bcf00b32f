#pragma once

// The third argument of a signal handler. Not every port has a ucontext_t there.

#include <signal.h>

namespace nfr::agent_port {

// The mask that the return restores. Only the words that hold real signals may be touched.
sigset_t& mask_in(void* context);
stack_t alternate_stack_in(const void* context);

}  // namespace nfr::agent_port
