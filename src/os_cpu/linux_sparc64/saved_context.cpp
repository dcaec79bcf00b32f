#include "runtime/cpu/saved_context.hpp"

#include <csignal>

namespace nfr {

// The frame holds a sigcontext, and the interrupted window is on the stack already.
bool pd_read_saved_context(ByteSpan saved, Frame& interrupted) {
  ByteReader in(slice_from(saved, offsetof(sigcontext, sigc_regs)));
  const auto registers = in.native<decltype(sigcontext::sigc_regs)>();
  interrupted.pc = registers.tpc;
  Address* next = interrupted.registers;
  for (const auto value : registers.u_regs) *next++ = value;
  interrupted.registers[kCpuAbi.stack_pointer] += kCpuAbi.stack_bias;
  return in.ok();
}

}  // namespace nfr
