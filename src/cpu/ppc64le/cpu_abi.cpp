#include "runtime/cpu/cpu_abi.hpp"

namespace nfr {

// ELFv2: DWARF numbers r0 to r31. The link register, whose own number is 65, follows them. Frames are chained
// through the stack pointer, so r31 leads to none.
const CpuAbi kCpuAbi = {
    .elf_machine = 21,
    .register_count = 33,
    .stack_pointer = 1,
    .frame_pointer = 31,
    .red_zone = 288,
    .link_register = 32,
};

}  // namespace nfr
