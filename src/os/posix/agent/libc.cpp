#include "posix/agent/libc.hpp"

#include <atomic>

#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

constinit Libc g_libc{};
constinit std::atomic<bool> g_resolved;

template <typename Function>
void resolve(Function& function, const char* name) {
  function = reinterpret_cast<Function>(find_next_function(name));
}

#define RESOLVE(name) resolve(g_libc.name, #name)

void resolve_thread_functions() {
  RESOLVE(pthread_sigmask);
  RESOLVE(pthread_setname_np);
  RESOLVE(pthread_key_create);
  RESOLVE(pthread_setspecific);
  RESOLVE(pthread_getcpuclockid);
  RESOLVE(pthread_getattr_np);
  RESOLVE(pthread_attr_getstack);
  RESOLVE(pthread_attr_getstacksize);
  RESOLVE(pthread_create);
}

}  // namespace

// No lock: threads that race here store the same values.
const Libc& libc() {
  if (g_resolved.load(std::memory_order_acquire)) return g_libc;
  const ErrnoKeeper errno_keeper;
  RESOLVE(syscall);
  RESOLVE(prctl);
  RESOLVE(sigaction);
  RESOLVE(signal);
  resolve(g_libc.sysv_signal, "__sysv_signal");
  RESOLVE(sigset);
  RESOLVE(siginterrupt);
  RESOLVE(sigprocmask);
  RESOLVE(sigaltstack);
  RESOLVE(sigpending);
  RESOLVE(sigtimedwait);
  RESOLVE(sigsuspend);
  RESOLVE(ppoll);
  RESOLVE(pselect);
  RESOLVE(epoll_pwait);
  RESOLVE(signalfd);
  RESOLVE(raise);
  RESOLVE(abort);
  resolve(g_libc.exit_at_once, "_exit");
  RESOLVE(execve);
  RESOLVE(execvpe);
  RESOLVE(fexecve);
  RESOLVE(system);
  RESOLVE(popen);
  RESOLVE(wordexp);
  RESOLVE(posix_spawn);
  RESOLVE(posix_spawnp);
  RESOLVE(mlockall);
  RESOLVE(dlopen);
  RESOLVE(dladdr);
  RESOLVE(dlerror);
  resolve_thread_functions();
  g_resolved.store(true, std::memory_order_release);
  return g_libc;
}

bool find_thread_functions() {
  if (libc().pthread_create == nullptr) resolve_thread_functions();
  return g_libc.pthread_create != nullptr;
}

int change_true_mask(int how, const sigset_t* set, sigset_t* old) {
  if (libc().pthread_sigmask != nullptr) return g_libc.pthread_sigmask(how, set, old);
  const ErrnoKeeper errno_keeper;
  return g_libc.sigprocmask(how, set, old) == 0 ? 0 : errno;
}

}  // namespace nfr::agent_port
