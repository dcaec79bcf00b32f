// Here the kernel sends a timer's signal from its tick, so a call that is about to wait can fail with EINTR.

#include <sys/syscall.h>
#include <ucontext.h>

#include "linux/agent/ring_wait.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {

// If a signal comes while the kernel works for a ring on its way out of a call, as Linux 6.1 may, it enters
// the handler with wrong registers, and the program crashes.
bool do_signals_harm_ring_users() { return true; }

// If the program has handlers, the error may be theirs, with the sample only coming on top.
void resume_interrupted_wait(Thread&, void* context) {
  enum Register { kCallNumber = 0, kResult = 3, kPc = 32, kFirstArgument = 34, kCondition = 38, kTrap = 40 };
  auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gp_regs;
  // The older instruction flags an error in the condition register, and the newer one negates it.
  const bool has_failed = registers[kTrap] == 0xc00
                              ? registers[kResult] == EINTR && (registers[kCondition] & 0x10000000) != 0
                              : registers[kTrap] == 0x3000 && static_cast<long>(registers[kResult]) == -EINTR;
  // Any other call that fails so has had no effect.
  if (!has_failed || registers[kCallNumber] == SYS_close || program_handles_signals()) return;
  registers[kResult] = registers[kFirstArgument];
  registers[kPc] -= 4;
}

}  // namespace nfr::agent_port
