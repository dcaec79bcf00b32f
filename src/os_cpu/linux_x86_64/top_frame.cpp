#include "runtime/cpu/top_frame.hpp"

#include <ucontext.h>

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  constexpr int kByDwarfNumber[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
                                    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  if (context.native == nullptr) return false;
  const greg_t* saved = static_cast<const ucontext_t*>(context.native)->uc_mcontext.gregs;
  top.pc = static_cast<Address>(saved[REG_RIP]);
  Address* next = top.registers;
  for (const int number : kByDwarfNumber) *next++ = static_cast<Address>(saved[number]);
  return true;
}

}  // namespace nfr
