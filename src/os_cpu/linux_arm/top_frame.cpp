#include "runtime/cpu/top_frame.hpp"

#include <ucontext.h>

#include <initializer_list>

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  if (context.native == nullptr) return false;
  const mcontext_t& saved = static_cast<const ucontext_t*>(context.native)->uc_mcontext;
  top.pc = saved.arm_pc;
  Address* next = top.registers;
  for (const auto value : {saved.arm_r0, saved.arm_r1, saved.arm_r2, saved.arm_r3, saved.arm_r4, saved.arm_r5,
                           saved.arm_r6, saved.arm_r7, saved.arm_r8, saved.arm_r9, saved.arm_r10,
                           saved.arm_fp, saved.arm_ip, saved.arm_sp, saved.arm_lr, saved.arm_pc}) {
    *next++ = value;
  }
  return true;
}

}  // namespace nfr
