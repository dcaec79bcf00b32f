#include "runtime/cpu/cpu_abi.hpp"

namespace nfr {

// System V: DWARF numbers eax, ecx, edx, ebx, esp, ebp, esi, edi.
const CpuAbi kCpuAbi = {
    .elf_machine = 3,
    .register_count = 8,
    .stack_pointer = 4,
    .frame_pointer = 5,
    .red_zone = 0,
    .saved_frame_pointer = 0,
    .saved_return_address = 4,
    .caller_stack_pointer = 8,
    .pushed_by_call = 4,
};

}  // namespace nfr
