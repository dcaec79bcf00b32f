#include "runtime/cpu/top_frame.hpp"

#include <signal.h>

#include "runtime/host/crash_protection.hpp"

namespace nfr {
namespace {

constexpr int kWindowWords = 16;
// A signal's frame begins with an ordinary one of this size, which holds a copy of the interrupted window.
constexpr int kFrameWords = 24;

// The kernel has done all this. qemu-user leaves it out, and the place is kept for just these values.
void flush_windows(const void* context, Address stack_pointer) {
  asm volatile("flushw" : : : "memory");
  const Address* window = static_cast<const Address*>(context) - kFrameWords;
  ThreadCrashProtection::call([&] {
    auto* place = reinterpret_cast<volatile Address*>(stack_pointer);
    for (int index = 0; index < kWindowWords; index++) {
      if (place[index] != window[index]) place[index] = window[index];
    }
  });
}

}  // namespace

// A handler gets a sigcontext here, not a ucontext_t.
bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top) {
  if (context.native == nullptr) return false;
  const auto& saved = static_cast<const sigcontext*>(context.native)->sigc_regs;
  top.pc = saved.tpc;
  Address* next = top.registers;
  for (const auto value : saved.u_regs) *next++ = value;
  top.registers[kCpuAbi.stack_pointer] += kCpuAbi.stack_bias;
  flush_windows(context.native, top.registers[kCpuAbi.stack_pointer]);
  return true;
}

}  // namespace nfr
