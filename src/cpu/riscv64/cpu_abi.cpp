#include "runtime/cpu/cpu_abi.hpp"

namespace nfr {

// LP64D: DWARF numbers x0 to x31. The frame pointer, s0, holds the caller's stack pointer, so the frame
// record lies below it.
const CpuAbi kCpuAbi = {
    .elf_machine = 243,
    .register_count = 32,
    .stack_pointer = 2,
    .frame_pointer = 8,
    .saved_frame_pointer = -16,
    .saved_return_address = -8,
    .caller_stack_pointer = 0,
    .link_register = 1,
};

}  // namespace nfr
