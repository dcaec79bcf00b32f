#include <ucontext.h>

#include "posix/agent/system.hpp"

namespace nfr::agent_port {

bool can_place_ticks() { return true; }

SampleOrigin place_of_tick(const void* context) {
  constexpr greg_t kResumeFlag = 1 << 16;
  constexpr greg_t kRestartedCall = 2;
  const greg_t* const registers = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs;
  // A system call leaves the address behind it in rcx.
  const auto distance = static_cast<Address>(registers[REG_RCX]) - static_cast<Address>(registers[REG_RIP]);
  if (distance == 0 || distance == kRestartedCall) return SampleOrigin::kTickInCall;
  // The processor sets it for a fault, but also for an interrupt amid a repeated string instruction.
  return (registers[REG_EFL] & kResumeFlag) != 0 ? SampleOrigin::kTickAtFault : SampleOrigin::kTick;
}

}  // namespace nfr::agent_port
