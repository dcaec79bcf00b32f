// Signals and processes as Linux has them.

#include "posix/agent/system.hpp"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "posix/agent/libc.hpp"

namespace nfr::agent_port {
namespace {

// A kernel states the size if a frame can be larger than this.
constexpr size_t kMaxUnstatedFrameSize = 5120;
// AT_MINSIGSTKSZ, which older headers lack.
constexpr unsigned long kMinSignalStackEntry = 51;

}  // namespace

int unused_signal() {
#ifdef SIGSTKFLT
  return SIGSTKFLT;
#else
  return SIGEMT;
#endif
}

// With it glibc has all threads change their user, and musl cancels one.
int reserved_signal() { return 33; }

int raised_signal_code() { return SI_TKILL; }

size_t signal_frame_size() {
  static constinit std::atomic<size_t> size;
  if (size == 0) {
    const ErrnoKeeper errno_keeper;
    const size_t stated = getauxval(kMinSignalStackEntry);
    size = stated != 0 ? stated : kMaxUnstatedFrameSize;
  }
  return size;
}

void set_system_mask(const SystemMask& mask, SystemMask* old) {
  libc().syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, old, sizeof mask);
}

// SPARC wants the size as a fifth argument, and so refuses these.
bool get_system_action(int signal, SystemAction& action) {
  return libc().syscall(SYS_rt_sigaction, signal, nullptr, &action, sizeof(SystemMask), 0L) == 0;
}

bool set_system_action(int signal, const SystemAction& action) {
  return libc().syscall(SYS_rt_sigaction, signal, &action, nullptr, sizeof(SystemMask), 0L) == 0;
}

bool was_sent_to_thread(const siginfo_t& info) { return info.si_code == SI_TKILL; }

void send_again(const siginfo_t& info, bool to_this_thread) {
  const long process = getpid();
  const auto thread = static_cast<long>(current_thread_id());
  const long signal = info.si_signo;
  // The kernel lets a thread keep the sender's details only if it names itself. Naming a thread in
  // rt_sigqueueinfo still addresses the whole process.
  if (to_this_thread) {
    if (libc().syscall(SYS_rt_tgsigqueueinfo, process, thread, signal, &info) != 0) {
      libc().syscall(SYS_tgkill, process, thread, signal);
    }
  } else if (libc().syscall(SYS_rt_sigqueueinfo, thread, signal, &info) != 0) {
    libc().syscall(SYS_kill, process, signal);
  }
}

uint32_t resident_blocks(Address first, uint32_t count) {
  const auto page = static_cast<Address>(getpagesize());
  const Address start = first & ~(page - 1);
  // At a gap in the address space the call fails, but has told of the pages before it.
  unsigned char pages[33] = {1};
  if (may_make(Calls::kResidency))
    libc().syscall(SYS_mincore, start, first - start + count * kMemoryBlock, pages);
  uint32_t blocks = 0;
  for (uint32_t block = 0; block < count; block++)
    blocks |= (pages[(first - start + block * kMemoryBlock) / page] & 1U) << block;
  return blocks;
}

bool is_privileged() { return getauxval(AT_SECURE) != 0; }

// A clone without flags is a fork that runs no fork handler and sends no signal when it ends.
bool run_as_orphan(void (*work)(const void*), const void* argument) {
  // A program that adopts orphans would get this one back.
  int adopts = 0;
  libc().prctl(PR_GET_CHILD_SUBREAPER, &adopts, 0, 0, 0);
  if (adopts != 0) libc().prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0);
  const long middle = libc().syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (middle == 0) {
    if (libc().syscall(SYS_clone, 0, 0, 0, 0, 0) == 0) work(argument);
    _exit(EXIT_FAILURE);
  }
  while (middle > 0 && waitpid(static_cast<pid_t>(middle), nullptr, __WALL) < 0 && errno == EINTR) {
  }
  if (adopts != 0) libc().prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  return middle > 0;
}

}  // namespace nfr::agent_port
