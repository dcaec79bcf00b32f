#include "runtime/cpu/top_frame.hpp"

#include <ucontext.h>

#include <bit>

namespace nfr {

bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  constexpr int kFloatsByDwarfNumber[] = {0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15};
  if (context.native == nullptr) return false;
  const mcontext_t& saved = static_cast<const ucontext_t*>(context.native)->uc_mcontext;
  top.pc = saved.psw.addr;
  Address* next = top.registers;
  for (const auto value : saved.gregs) *next++ = value;
  for (const int number : kFloatsByDwarfNumber) *next++ = std::bit_cast<Address>(saved.fpregs.fprs[number]);
  return true;
}

}  // namespace nfr
