#pragma once

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "linux/thread_registers.hpp"
#include "utilities/bytes.hpp"

// For the ports of thread_registers.cpp.
namespace nfr::os {

// False if the thread's set has another size, as it has for another word size.
template <typename Registers>
bool read_registers(pid_t thread, Registers& registers, long set = NT_PRSTATUS) {
  iovec area{&registers, sizeof registers};
  return ptrace(PTRACE_GETREGSET, thread, set, &area) == 0 && area.iov_len == sizeof registers;
}

template <typename Registers>
bool write_registers(pid_t thread, Registers& registers) {
  iovec area{&registers, sizeof registers};
  return ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS, &area) == 0;
}

// On some CPUs the kernel has forgotten the call by the time of a stop, and has stepped back to one that it
// will repeat. This tells by the code whether `stopped` is at a call, whose number would be `number`, and
// sets its call, result and first argument. It comes with the result register as its result.
void find_rewound_call(pid_t thread, ByteSpan call_instruction, long number, StoppedThread& stopped);
// There a call is repeated by stepping back, which is safe only if the program has no handlers: the return
// from one looks the same as that from the call which it interrupted. But such a program has to expect EINTR
// anyway.
bool may_step_back(pid_t thread);

}  // namespace nfr::os
