#include "runtime/cpu/top_frame.hpp"

#include <sys/ucontext.h>

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  const auto* native = static_cast<const ucontext_t*>(context.native);
  if (native == nullptr || native->uc_mcontext == nullptr) return false;
  const auto& saved = native->uc_mcontext->__ss;
  const uint64_t by_dwarf_number[] = {
      saved.__rax, saved.__rdx, saved.__rcx, saved.__rbx, saved.__rsi, saved.__rdi, saved.__rbp, saved.__rsp,
      saved.__r8,  saved.__r9,  saved.__r10, saved.__r11, saved.__r12, saved.__r13, saved.__r14, saved.__r15};
  top.pc = saved.__rip;
  Address* next = top.registers;
  for (const uint64_t value : by_dwarf_number) *next++ = value;
  return true;
}

}  // namespace nfr
