#include "runtime/cpu/cpu_abi.hpp"

namespace nfr {

// AAPCS: DWARF numbers r0 to r15. Distributions build Thumb code, whose frame pointer is r7 and leads to no
// chain.
const CpuAbi kCpuAbi = {
    .elf_machine = 40,
    .register_count = 16,
    .stack_pointer = 13,
    .frame_pointer = 7,
    .link_register = 14,
    .mode_bits = 1,
    .encodes_return_address = true,
};

}  // namespace nfr
