#include "posix/agent/signal_context.hpp"

namespace nfr::agent_port {

sigset_t& mask_in(void* context) {
  return reinterpret_cast<sigset_t&>(static_cast<sigcontext*>(context)->sigc_mask);
}

stack_t alternate_stack_in(const void* context) {
  const auto& saved = static_cast<const sigcontext*>(context)->sigc_stack;
  return {saved.ss_sp, saved.ss_flags, saved.ss_size};
}

}  // namespace nfr::agent_port
