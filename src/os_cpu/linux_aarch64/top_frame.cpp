#include "runtime/cpu/top_frame.hpp"

#include <ucontext.h>

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  if (context.native == nullptr) return false;
  const mcontext_t& saved = static_cast<const ucontext_t*>(context.native)->uc_mcontext;
  top.pc = saved.pc;
  Address* next = top.registers;
  for (const auto value : saved.regs) *next++ = value;
  *next = saved.sp;
  return true;
}

}  // namespace nfr
