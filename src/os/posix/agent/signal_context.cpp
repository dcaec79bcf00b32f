#include "posix/agent/signal_context.hpp"

#include <ucontext.h>

namespace nfr::agent_port {

sigset_t& mask_in(void* context) { return static_cast<ucontext_t*>(context)->uc_sigmask; }

stack_t alternate_stack_in(const void* context) { return static_cast<const ucontext_t*>(context)->uc_stack; }

}  // namespace nfr::agent_port
