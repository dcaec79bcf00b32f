#include "runtime/cpu/top_frame.hpp"

#include <ucontext.h>

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  if (context.native == nullptr) return false;
  const mcontext_t& saved = static_cast<const ucontext_t*>(context.native)->uc_mcontext;
  Address* next = top.registers;
  for (const auto value : saved.__gregs) *next++ = value;
  // x0 is always 0, so the kernel keeps pc in its place.
  top.pc = top.registers[REG_PC];
  top.registers[REG_PC] = 0;
  return true;
}

}  // namespace nfr
