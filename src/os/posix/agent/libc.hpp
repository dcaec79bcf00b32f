#pragma once

// The functions that the agent wraps, as they would be without it. The agent's own calls go here.

#include <pthread.h>
#include <signal.h>
#include <spawn.h>

#include <cerrno>
#include <cstdio>

// A wrapper is not declared noexcept: the C libraries differ in that, and it inherits what their header says.
#define NFR_EXPORT extern "C" [[gnu::visibility("default")]]

namespace nfr::agent_port {

using SignalHandler = void (*)(int);
using Spawn = int (*)(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                      char* const*, char* const*);

struct Libc {
  int (*sigaction)(int, const struct sigaction*, struct sigaction*);
  SignalHandler (*signal)(int, SignalHandler);
  SignalHandler (*sysv_signal)(int, SignalHandler);
  SignalHandler (*sigset)(int, SignalHandler);
  int (*siginterrupt)(int, int);
  int (*pthread_sigmask)(int, const sigset_t*, sigset_t*);
  int (*sigaltstack)(const stack_t*, stack_t*);
  int (*sigpending)(sigset_t*);
  int (*sigtimedwait)(const sigset_t*, siginfo_t*, const timespec*);
  int (*pthread_create)(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
  int (*pthread_setname_np)(pthread_t, const char*);
  int (*execve)(const char*, char* const*, char* const*);
  int (*execvpe)(const char*, char* const*, char* const*);
  int (*fexecve)(int, char* const*, char* const*);
  int (*system)(const char*);
  FILE* (*popen)(const char*, const char*);
  Spawn posix_spawn;
  Spawn posix_spawnp;
  int (*prctl)(int, ...);
  long (*syscall)(long, ...);
};

// Works from the first call, since other libraries start before the agent does.
const Libc& libc();

class ErrnoKeeper {
 public:
  ErrnoKeeper() = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

}  // namespace nfr::agent_port
