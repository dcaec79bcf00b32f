#include "runtime/cpu/top_frame.hpp"

#include <algorithm>

#include "windows/thread_context.hpp"

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  const auto* saved = static_cast<const CONTEXT*>(context.native);
  if (saved == nullptr || (saved->ContextFlags & os::kUnwindingRegisters) != os::kUnwindingRegisters)
    return false;
  const Address by_dwarf_number[] = {saved->Rax, saved->Rdx, saved->Rcx, saved->Rbx, saved->Rsi, saved->Rdi,
                                     saved->Rbp, saved->Rsp, saved->R8,  saved->R9,  saved->R10, saved->R11,
                                     saved->R12, saved->R13, saved->R14, saved->R15};
  top.pc = saved->Rip;
  std::ranges::copy(by_dwarf_number, top.registers);
  return true;
}

}  // namespace nfr
