// Signals and processes as POSIX has them.

#include "posix/agent/system.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "posix/agent/libc.hpp"

namespace nfr::agent_port {

int unused_signal() { return SIGXFSZ; }

int reserved_signal() { return kNoSignal; }

int raised_signal_code() { return SI_USER; }

// The constant MINSIGSTKSZ is older than the wide registers, so it is only a lower bound.
size_t signal_frame_size() {
#ifdef _SC_MINSIGSTKSZ
  return static_cast<size_t>(sysconf(_SC_MINSIGSTKSZ));
#else
  constexpr size_t kWithWideRegisters = 5120;
  return MINSIGSTKSZ > kWithWideRegisters ? MINSIGSTKSZ : kWithWideRegisters;
#endif
}

void set_system_mask(const SystemMask& mask, SystemMask* old) {
  sigset_t wanted{};
  sigset_t before{};
  std::memcpy(&wanted, &mask, sizeof mask);
  change_true_mask(SIG_SETMASK, &wanted, &before);
  if (old != nullptr) std::memcpy(old, &before, sizeof *old);
}

bool get_system_action(int, SystemAction&) { return false; }

bool set_system_action(int, const SystemAction&) { return false; }

// The codes that POSIX names are all for signals to the process.
bool was_sent_to_thread(const siginfo_t& info) {
  return info.si_code != SI_USER && info.si_code != SI_QUEUE && info.si_code != SI_TIMER &&
         info.si_pid == getpid();
}

// The sender's details are lost.
void send_again(const siginfo_t& info, bool to_this_thread) {
  if (to_this_thread) {
    pthread_kill(pthread_self(), info.si_signo);
  } else if (info.si_code == SI_QUEUE) {
    sigqueue(getpid(), info.si_signo, info.si_value);
  } else {
    kill(getpid(), info.si_signo);
  }
}

uint32_t resident_blocks(Address, uint32_t) { return 1; }

bool is_privileged() { return getuid() != geteuid() || getgid() != getegid(); }

bool run_as_orphan(void (*work)(const void*), const void* argument) {
  const pid_t middle = fork();
  if (middle == 0) {
    if (fork() == 0) work(argument);
    libc().exit_at_once(EXIT_FAILURE);
  }
  while (middle > 0 && waitpid(middle, nullptr, 0) < 0 && errno == EINTR) {
  }
  return middle > 0;
}

}  // namespace nfr::agent_port
