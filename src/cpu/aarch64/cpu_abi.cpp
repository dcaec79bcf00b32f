#include "runtime/cpu/cpu_abi.hpp"

namespace nfr {

// AAPCS64: DWARF numbers x0 to x30, then sp. A frame record may lie anywhere in its frame, so the caller's
// stack pointer is known only from below.
const CpuAbi kCpuAbi = {
    .elf_machine = 183,
    .register_count = 32,
    .stack_pointer = 31,
    .frame_pointer = 29,
    .red_zone = 0,
    .saved_frame_pointer = 0,
    .saved_return_address = 8,
    .caller_stack_pointer = 16,
    .pushed_by_call = 0,
    .link_register = 30,
    .encodes_return_address = true,
};

}  // namespace nfr
