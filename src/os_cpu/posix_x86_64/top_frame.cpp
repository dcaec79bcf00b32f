// POSIX leaves the registers in a signal's context to each system. This is Linux's layout.

#include "runtime/cpu/top_frame.hpp"

#include <ucontext.h>

#include <initializer_list>

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  if (context.native == nullptr) return false;
  const greg_t* saved = static_cast<const ucontext_t*>(context.native)->uc_mcontext.gregs;
  top.pc = static_cast<Address>(saved[REG_RIP]);
  Address* by_dwarf_number = top.registers;
  for (const int place : {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP})
    *by_dwarf_number++ = static_cast<Address>(saved[place]);
  for (int place = REG_R8; place <= REG_R15; place++) *by_dwarf_number++ = static_cast<Address>(saved[place]);
  return true;
}

}  // namespace nfr
