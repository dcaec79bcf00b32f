#include "runtime/cpu/top_frame.hpp"

#include <mach/thread_status.h>
#include <sys/ucontext.h>

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  const auto* native = static_cast<const ucontext_t*>(context.native);
  if (native == nullptr || native->uc_mcontext == nullptr) return false;
  const arm_thread_state64_t& saved = native->uc_mcontext->__ss;
  Address* next = top.registers;
  for (const uint64_t value : saved.__x) *next++ = value;
  // In an arm64e process these four are signed, and only the accessors may read them.
  *next++ = arm_thread_state64_get_fp(saved);
  *next++ = arm_thread_state64_get_lr(saved);
  *next = arm_thread_state64_get_sp(saved);
  top.pc = arm_thread_state64_get_pc(saved);
  return true;
}

}  // namespace nfr
