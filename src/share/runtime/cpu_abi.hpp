#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/ids.hpp"

namespace nfr {

// The registers of one stack frame, indexed by DWARF number.
struct Frame {
  static constexpr unsigned kMaxRegisters = 33;

  Address pc;
  Address registers[kMaxRegisters];
};

// What the shared unwinder must know of the calling convention.
struct CpuAbi {
  // e_machine of this CPU's ELF files.
  uint16_t elf_machine;
  // How many of Frame::registers the port fills.
  unsigned register_count;
  unsigned stack_pointer;
  unsigned frame_pointer;
  // Bytes below the stack pointer in which a leaf function may keep data.
  unsigned red_zone;
  // Where a frame pointer leads, as offsets from it.
  int saved_frame_pointer;
  int saved_return_address;
  int caller_stack_pointer;
  // Bytes that a call pushes. 0 where the return address goes into a register.
  int pushed_by_call;
};

extern const CpuAbi kCpuAbi;

}  // namespace nfr
