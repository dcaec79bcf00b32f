#include "linux/thread_registers.hpp"

#include <asm/perf_regs.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <cstddef>

namespace nfr::os {

uint64_t pd_sampled_registers() { return ((1ULL << (PERF_REG_X86_IP + 1)) - 1) | 0xffULL << PERF_REG_X86_R8; }

void pd_frame_from_sample(std::span<const uint64_t> values, Frame& top) {
  // ax, bx, cx, dx, si, di, bp, sp, ip, r8 to r15.
  constexpr int kByDwarfNumber[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16};
  top.pc = values[PERF_REG_X86_IP];
  Address* next = top.registers;
  for (const int index : kByDwarfNumber) *next++ = values[index];
}

std::optional<StoppedThread> pd_read_stopped_thread(pid_t thread) {
  user_regs_struct saved{};
  iovec area{&saved, sizeof saved};
  if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &area) != 0 || area.iov_len != sizeof saved)
    return std::nullopt;
  const Frame top{saved.rip,
                  {saved.rax, saved.rdx, saved.rcx, saved.rbx, saved.rsi, saved.rdi, saved.rbp, saved.rsp,
                   saved.r8, saved.r9, saved.r10, saved.r11, saved.r12, saved.r13, saved.r14, saved.r15}};
  return StoppedThread{top,
                       static_cast<long>(saved.orig_rax),
                       static_cast<long>(saved.rax),
                       {saved.rdi, saved.rsi, saved.rdx}};
}

bool pd_repeat_call(pid_t thread, const StoppedThread&, Repeat when) {
  return ptrace(PTRACE_POKEUSER, thread, offsetof(user_regs_struct, rax), when) == 0;
}

}  // namespace nfr::os
