#include "runtime/cpu/top_frame.hpp"

#include <ucontext.h>

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  constexpr int kByDwarfNumber[] = {REG_EAX, REG_ECX, REG_EDX, REG_EBX, REG_ESP, REG_EBP, REG_ESI, REG_EDI};
  if (context.native == nullptr) return false;
  const greg_t* saved = static_cast<const ucontext_t*>(context.native)->uc_mcontext.gregs;
  top.pc = static_cast<Address>(saved[REG_EIP]);
  Address* next = top.registers;
  for (const int number : kByDwarfNumber) *next++ = static_cast<Address>(saved[number]);
  return true;
}

}  // namespace nfr
