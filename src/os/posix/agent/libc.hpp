#pragma once

// The C library's functions that the agent does not link to. It finds them by name as it starts.

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/select.h>
#include <wordexp.h>

#include <cerrno>
#include <cstdio>

// A wrapper is not declared noexcept: the C libraries differ in that, and it inherits what their header says.
#define NFR_EXPORT extern "C" [[gnu::visibility("default")]]

struct epoll_event;
// POSIX leaves it to each program to declare this. Weak, since on some systems the program itself defines it.
// NOLINTNEXTLINE(readability-redundant-declaration)
extern "C" [[gnu::weak, gnu::visibility("default")]] char** environ;

namespace nfr::agent_port {

using SignalHandler = void (*)(int);
using Spawn = int (*)(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                      char* const*, char* const*);

struct Libc {
  // Those that the agent wraps, as they would be without it. The agent's own calls go here.
  int (*sigaction)(int, const struct sigaction*, struct sigaction*);
  SignalHandler (*signal)(int, SignalHandler);
  SignalHandler (*sysv_signal)(int, SignalHandler);
  SignalHandler (*sigset)(int, SignalHandler);
  int (*siginterrupt)(int, int);
  int (*pthread_sigmask)(int, const sigset_t*, sigset_t*);
  int (*sigprocmask)(int, const sigset_t*, sigset_t*);
  int (*sigaltstack)(const stack_t*, stack_t*);
  int (*sigpending)(sigset_t*);
  int (*sigtimedwait)(const sigset_t*, siginfo_t*, const timespec*);
  int (*sigsuspend)(const sigset_t*);
  int (*ppoll)(pollfd*, nfds_t, const timespec*, const sigset_t*);
  int (*pselect)(int, fd_set*, fd_set*, fd_set*, const timespec*, const sigset_t*);
  int (*epoll_pwait)(int, epoll_event*, int, int, const sigset_t*);
  int (*signalfd)(int, const sigset_t*, int);
  int (*raise)(int);
  void (*abort)();
  void (*exit_at_once)(int);
  int (*execve)(const char*, char* const*, char* const*);
  int (*execvpe)(const char*, char* const*, char* const*);
  int (*fexecve)(int, char* const*, char* const*);
  int (*system)(const char*);
  FILE* (*popen)(const char*, const char*);
  int (*wordexp)(const char*, wordexp_t*, int);
  Spawn posix_spawn;
  Spawn posix_spawnp;
  int (*mlockall)(int);
  int (*prctl)(int, ...);
  long (*syscall)(long, ...);

  // Before 2.34, glibc has these in libraries of their own. Linking to those would keep the agent out of a
  // program that brings its own glibc. Each group is null in a program that does without it.
  int (*pthread_create)(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
  int (*pthread_setname_np)(pthread_t, const char*);
  int (*pthread_key_create)(pthread_key_t*, void (*)(void*));
  int (*pthread_setspecific)(pthread_key_t, const void*);
  int (*pthread_getcpuclockid)(pthread_t, clockid_t*);
  int (*pthread_getattr_np)(pthread_t, pthread_attr_t*);
  int (*pthread_attr_getstack)(const pthread_attr_t*, void**, size_t*);
  int (*pthread_attr_getstacksize)(const pthread_attr_t*, size_t*);

  void* (*dlopen)(const char*, int);
  int (*dladdr)(const void*, Dl_info*);
  char* (*dlerror)();
};

// Works from the first call, since other libraries start before the agent does.
const Libc& libc();
// Whether the program can have threads. It looks again, since their library may have been loaded meanwhile.
bool find_thread_functions();

// As pthread_sigmask would be without the agent.
int change_true_mask(int how, const sigset_t* set, sigset_t* old);

class ErrnoKeeper {
 public:
  ErrnoKeeper() = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

}  // namespace nfr::agent_port
