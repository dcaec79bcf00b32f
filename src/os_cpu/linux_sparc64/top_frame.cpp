#include "runtime/top_frame.hpp"

#include <signal.h>

namespace nfr {

// A handler gets a sigcontext here, not a ucontext_t. The kernel has flushed the windows to the stack by
// then.
bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  if (context.native == nullptr) return false;
  const auto& saved = static_cast<const sigcontext*>(context.native)->sigc_regs;
  top.pc = saved.tpc;
  Address* next = top.registers;
  for (const auto value : saved.u_regs) *next++ = value;
  top.registers[kCpuAbi.stack_pointer] += kCpuAbi.stack_bias;
  return true;
}

}  // namespace nfr
