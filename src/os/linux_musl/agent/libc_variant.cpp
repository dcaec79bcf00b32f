#include "linux/agent/libc_variant.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/system.hpp"

// The linker's name for this library's own dynamic section.
extern "C" [[gnu::visibility("hidden")]] ElfW(Dyn) _DYNAMIC[];

namespace nfr::agent_port {
namespace {

constinit ExitHandler g_exit_handler = nullptr;

}  // namespace

bool is_musl() { return true; }

// Opening the program itself takes no lock and allocates nothing.
const link_map* find_own_module() {
  link_map* module = nullptr;
  dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, static_cast<void*>(&module));
  while (module != nullptr && module->l_ld != _DYNAMIC) module = module->l_next;
  return module;
}

void* find_next_function(const char* name) { return dlsym(RTLD_NEXT, name); }

// musl refuses to make a thread that it does not know.
void run_with_own_descriptors(int (*work)(void*), void* argument, void* stack_top) {
  const int helper = clone(work, stack_top, CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, argument);
  if (helper > 0) libc().syscall(SYS_wait4, helper, nullptr, __WALL, nullptr);
}

void address_event(sigevent& event, pid_t thread) { event.sigev_notify_thread_id = thread; }

// musl keeps its count to itself, and starts threads for timers and AIO that no wrapper sees.
bool is_single_threaded() {
  constexpr int kFieldsFromNameToThreads = 18;
  if (recorder_address() == nullptr || !may_make(Calls::kProcesses)) return false;
  const ErrnoKeeper errno_keeper;
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  char line[512] = {};
  if (const int file = openat(AT_FDCWD, "/proc/self/stat", O_RDONLY | O_CLOEXEC); file >= 0) {
    [[maybe_unused]] const ssize_t count = read(file, line, sizeof line - 1);
    close(file);
  }
  pthread_setcancelstate(cancellation, nullptr);
  const char* field = std::strrchr(line, ')');
  for (int i = 0; i < kFieldsFromNameToThreads && field != nullptr; i++) field = std::strchr(field + 1, ' ');
  return field != nullptr && std::strncmp(field, " 1 ", 3) == 0;
}

// There is no on_exit, and a return from main reaches exit() past any wrapper.
void call_on_exit(ExitHandler handler) {
  g_exit_handler = handler;
  std::atexit([] { g_exit_handler(std::nullopt); });
}

}  // namespace nfr::agent_port
