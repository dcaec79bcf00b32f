#include "runtime/cpu/cpu_abi.hpp"

namespace nfr {

// DWARF numbers r0 to r15, then the floating-point registers, in which a leaf may keep the others. There is
// no chain of frames unless code is built for one.
const CpuAbi kCpuAbi = {
    .elf_machine = 22,
    .register_count = 32,
    .stack_pointer = 15,
    .frame_pointer = 11,
    .link_register = 14,
    .frame_address_offset = 160,
};

}  // namespace nfr
