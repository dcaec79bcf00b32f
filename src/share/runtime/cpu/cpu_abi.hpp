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
  // Where a frame pointer leads, as offsets from it. All 0 where it leads to no chain of frames.
  int saved_frame_pointer;
  int saved_return_address;
  int caller_stack_pointer;
  // Bytes that a call pushes. 0 where the return address goes into a register.
  int pushed_by_call;
  // That register. Frame::registers may hold it under another index than its DWARF number.
  unsigned link_register;
  // How far DWARF's frame address lies above the caller's stack pointer.
  int frame_address_offset;
  // How far the stack pointer's register, and a saved copy of it, lie below the stack. A Frame has it added.
  int stack_bias;
  // Low bits of a function's symbol that are not part of its address.
  unsigned mode_bits;
  // A return address must go through pd_return_address.
  bool encodes_return_address;
  // Once a function has taken a new window, pd_rule_by_convention holds for it.
  bool has_register_windows;
};

extern const CpuAbi kCpuAbi;

}  // namespace nfr
