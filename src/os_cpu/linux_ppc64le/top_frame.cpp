#include "runtime/cpu/top_frame.hpp"

#include <ucontext.h>

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  if (context.native == nullptr) return false;
  const auto& saved = static_cast<const ucontext_t*>(context.native)->uc_mcontext.gp_regs;
  constexpr int kNextInstruction = 32;
  constexpr int kLink = 36;
  top.pc = saved[kNextInstruction];
  for (int number = 0; number < 32; number++) top.registers[number] = saved[number];
  top.registers[kCpuAbi.link_register] = saved[kLink];
  return true;
}

}  // namespace nfr
