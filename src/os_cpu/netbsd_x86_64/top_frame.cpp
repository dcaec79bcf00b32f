#include "runtime/cpu/top_frame.hpp"

#include <ucontext.h>

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  constexpr int kByDwarfNumber[] = {_REG_RAX, _REG_RDX, _REG_RCX, _REG_RBX, _REG_RSI, _REG_RDI,
                                    _REG_RBP, _REG_RSP, _REG_R8,  _REG_R9,  _REG_R10, _REG_R11,
                                    _REG_R12, _REG_R13, _REG_R14, _REG_R15};
  if (context.native == nullptr) return false;
  const auto& saved = static_cast<const ucontext_t*>(context.native)->uc_mcontext.__gregs;
  top.pc = saved[_REG_RIP];
  Address* next = top.registers;
  for (const int index : kByDwarfNumber) *next++ = saved[index];
  return true;
}

}  // namespace nfr
