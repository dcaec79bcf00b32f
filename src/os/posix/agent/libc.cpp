#include "posix/agent/libc.hpp"

#include <dlfcn.h>

#include <atomic>

namespace nfr::agent_port {
namespace {

constinit Libc g_libc{};
constinit std::atomic<bool> g_resolved;

template <typename Function>
void resolve(Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// No lock: threads that race here store the same values.
const Libc& libc() {
  if (g_resolved.load(std::memory_order_acquire)) return g_libc;
  const ErrnoKeeper errno_keeper;
  resolve(g_libc.syscall, "syscall");
  resolve(g_libc.prctl, "prctl");
  resolve(g_libc.sigaction, "sigaction");
  resolve(g_libc.signal, "signal");
  resolve(g_libc.sysv_signal, "__sysv_signal");
  resolve(g_libc.sigset, "sigset");
  resolve(g_libc.siginterrupt, "siginterrupt");
  resolve(g_libc.pthread_sigmask, "pthread_sigmask");
  resolve(g_libc.sigaltstack, "sigaltstack");
  resolve(g_libc.sigpending, "sigpending");
  resolve(g_libc.sigtimedwait, "sigtimedwait");
  resolve(g_libc.pthread_create, "pthread_create");
  resolve(g_libc.pthread_setname_np, "pthread_setname_np");
  resolve(g_libc.execve, "execve");
  resolve(g_libc.execvpe, "execvpe");
  resolve(g_libc.fexecve, "fexecve");
  resolve(g_libc.system, "system");
  resolve(g_libc.popen, "popen");
  resolve(g_libc.posix_spawn, "posix_spawn");
  resolve(g_libc.posix_spawnp, "posix_spawnp");
  g_resolved.store(true, std::memory_order_release);
  return g_libc;
}

}  // namespace nfr::agent_port
