#include "runtime/cpu/cpu_abi.hpp"

namespace nfr {

// V9: DWARF numbers the globals, outs, locals and ins. A trap saves the last two, a function's window, at its
// stack pointer. So the walker needs no more than %sp and %o7, and %sp stands in for a frame pointer.
const CpuAbi kCpuAbi = {
    .elf_machine = 43,
    .register_count = 16,
    .stack_pointer = 14,
    .frame_pointer = 14,
    .link_register = 15,
    .stack_bias = 2047,
    .encodes_return_address = true,
    .has_register_windows = true,
};

}  // namespace nfr
