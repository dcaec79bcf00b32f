#include "linux/thread_registers.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <cstddef>

namespace nfr::os {

// ax, bx, cx, dx, si, di, bp, sp, ip.
uint64_t pd_sampled_registers() { return 0x1ff; }

void pd_frame_from_sample(std::span<const uint64_t> values, Frame& top) {
  constexpr int kByDwarfNumber[] = {0, 2, 3, 1, 7, 6, 4, 5};
  top.pc = static_cast<Address>(values[8]);
  Address* next = top.registers;
  for (const int index : kByDwarfNumber) *next++ = static_cast<Address>(values[index]);
}

std::optional<StoppedThread> pd_read_stopped_thread(pid_t thread) {
  // With room for more, so that the registers of a 64-bit thread show by their size.
  user_regs_struct both[2] = {};
  iovec area{both, sizeof both};
  if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &area) != 0 || area.iov_len != sizeof *both)
    return std::nullopt;
  const user_regs_struct& saved = both[0];
  const auto word = [](long value) { return static_cast<Address>(value); };
  const Frame top{word(saved.eip),
                  {word(saved.eax), word(saved.ecx), word(saved.edx), word(saved.ebx), word(saved.esp),
                   word(saved.ebp), word(saved.esi), word(saved.edi)}};
  return StoppedThread{top, saved.orig_eax, saved.eax, {word(saved.ebx), word(saved.ecx), word(saved.edx)}};
}

bool pd_repeat_call(pid_t thread, const StoppedThread&, Repeat when) {
  return ptrace(PTRACE_POKEUSER, thread, offsetof(user_regs_struct, eax), when) == 0;
}

}  // namespace nfr::os
