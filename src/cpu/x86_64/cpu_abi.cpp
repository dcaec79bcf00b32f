#include "runtime/cpu/cpu_abi.hpp"

namespace nfr {

// System V: DWARF numbers rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15.
const CpuAbi kCpuAbi = {
    .elf_machine = 62,
    .register_count = 16,
    .stack_pointer = 7,
    .frame_pointer = 6,
    .red_zone = 128,
    .saved_frame_pointer = 0,
    .saved_return_address = 8,
    .caller_stack_pointer = 16,
    .pushed_by_call = 8,
};

}  // namespace nfr
