// For glibc. The agent links to nothing that is newer than glibc 2.17.

#include "linux/agent/libc_variant.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "linux/agent/symbol_lookup.hpp"
#include "posix/agent/exec.hpp"
#include "posix/agent/masked_wait.hpp"
#include "posix/agent/system.hpp"

// Weak, so that the agent does not have to name the loader among its libraries.
#pragma weak _r_debug

namespace nfr::agent_port {
namespace {

void* find_from(const link_map* first, const link_map* end, const char* name, SymbolVersion version) {
  for (const link_map* module = first; module != end; module = module->l_next) {
    if (void* address = find_symbol(*module, name, version)) return address;
  }
  return nullptr;
}

// An agent that was opened late comes after the C library.
void* find_next(const char* name, SymbolVersion version) {
  const link_map* own = find_own_module();
  void* address = own != nullptr ? find_from(own->l_next, nullptr, name, version) : nullptr;
  return address != nullptr ? address : find_from(_r_debug.r_map, own, name, version);
}

template <typename Function>
Function next(const char* name, SymbolVersion version = SymbolVersion::kCurrent) {
  return reinterpret_cast<Function>(find_next(name, version));
}

}  // namespace

bool is_musl() { return false; }

const link_map* find_own_module() {
  const link_map* module = _r_debug.r_map;
  while (module != nullptr && module->l_ld != _DYNAMIC) module = module->l_next;
  return module;
}

void* find_next_function(const char* name) { return find_next(name, SymbolVersion::kCurrent); }

void address_event(sigevent& event, pid_t thread) { event._sigev_un._tid = thread; }

// From the start of the list, since the program may hold the copy that counts.
bool is_single_threaded() {
  const void* flag = find_from(_r_debug.r_map, nullptr, "__libc_single_threaded", SymbolVersion::kCurrent);
  return flag != nullptr ? *static_cast<const char*>(flag) != 0 : !find_thread_functions();
}

// Unlike a process, a thread cannot become the first of a new PID namespace. It must be gone before the
// program goes on, since unshare and setns refuse a process that has threads.
void run_with_own_descriptors(int (*work)(void*), void* argument, void* stack_top) {
  const int thread = clone(work, stack_top,
                           CLONE_VM | CLONE_VFORK | CLONE_SIGHAND | CLONE_THREAD | CLONE_UNTRACED, argument);
  while (thread > 0 && libc().syscall(SYS_tgkill, libc().syscall(SYS_getpid), thread, 0) == 0) sched_yield();
}

void call_on_exit(ExitHandler handler) {
  on_exit([](int status, void* function) { reinterpret_cast<ExitHandler>(function)(status); },
          reinterpret_cast<void*>(handler));
}

}  // namespace nfr::agent_port

using namespace nfr::agent_port;

// These wrappers answer only to a reference that names their version, so a program that asks whether its
// glibc has the function gets the true answer. The versions are declared in make/cmake/agent_versions.cmake.

#define WRAP_SPAWN(wrapper, function, search_path, version, which)                                  \
  __asm__(".symver " #wrapper ", " #function "@" version);                                          \
  NFR_EXPORT int wrapper(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions, \
                         const posix_spawnattr_t* attributes, char* const* arguments,               \
                         char* const* variables) {                                                  \
    return spawn(next<Spawn>(#function, SymbolVersion::which), {path, search_path}, child, actions, \
                 attributes, arguments, variables);                                                 \
  }

WRAP_SPAWN(versioned_pidfd_spawn, pidfd_spawn, false, "GLIBC_2.39", kCurrent)
WRAP_SPAWN(versioned_pidfd_spawnp, pidfd_spawnp, true, "GLIBC_2.39", kCurrent)
// Before glibc 2.15 these handed a file that is no program to the shell.
#ifdef NFR_FIRST_SPAWN_VERSION
WRAP_SPAWN(versioned_posix_spawn, posix_spawn, false, NFR_FIRST_SPAWN_VERSION, kSuperseded)
WRAP_SPAWN(versioned_posix_spawnp, posix_spawnp, true, NFR_FIRST_SPAWN_VERSION, kSuperseded)
#endif

__asm__(".symver versioned_execveat, execveat@GLIBC_2.34");
NFR_EXPORT int versioned_execveat(int directory, const char* path, char* const* arguments,
                                  char* const* variables, int flags) {
  const auto function = next<decltype(&versioned_execveat)>("execveat");
  return run_program({path, false, directory}, variables, [&](char* const* environment) {
    return function(directory, path, arguments, environment, flags);
  });
}

__asm__(".symver versioned_epoll_pwait2, epoll_pwait2@GLIBC_2.35");
NFR_EXPORT int versioned_epoll_pwait2(int file, epoll_event* events, int count, const timespec* timeout,
                                      const sigset_t* mask) {
  static constinit std::atomic<decltype(&versioned_epoll_pwait2)> function;
  if (function == nullptr) function = next<decltype(&versioned_epoll_pwait2)>("epoll_pwait2");
  return wait_under(mask, function.load(), file, events, count, timeout, mask);
}
