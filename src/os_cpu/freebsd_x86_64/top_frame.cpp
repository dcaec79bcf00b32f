#include "runtime/cpu/top_frame.hpp"

#include <ucontext.h>

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  if (context.native == nullptr) return false;
  const mcontext_t& saved = static_cast<const ucontext_t*>(context.native)->uc_mcontext;
  const __register_t by_dwarf_number[] = {saved.mc_rax, saved.mc_rdx, saved.mc_rcx, saved.mc_rbx,
                                          saved.mc_rsi, saved.mc_rdi, saved.mc_rbp, saved.mc_rsp,
                                          saved.mc_r8,  saved.mc_r9,  saved.mc_r10, saved.mc_r11,
                                          saved.mc_r12, saved.mc_r13, saved.mc_r14, saved.mc_r15};
  top.pc = static_cast<Address>(saved.mc_rip);
  Address* next = top.registers;
  for (const __register_t value : by_dwarf_number) *next++ = static_cast<Address>(value);
  return true;
}

}  // namespace nfr
