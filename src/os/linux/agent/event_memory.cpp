// System V memory that is marked for removal at once. It needs no descriptor, leaves nothing behind and
// cannot be shrunk, and yet Linux lets a recorder of the same user attach to it at any later time.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

#include <cstring>

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent/threads.hpp"
#include "runtime/agent/event_port.hpp"
#include "runtime/cpu/cycle_counter.hpp"

namespace nfr::agent_port {

void* make_event_memory(size_t size) {
  prepare_for_events();
  if (!may_make(Calls::kEvents)) return nullptr;
  // Its user could turn stack traces on, and so read what the system keeps from them.
  const bool is_private =
      is_privileged() || (geteuid() != 0 && libc().prctl(PR_GET_DUMPABLE, 0, 0, 0, 0) != 1);
  if (is_private) return nullptr;
  // The address space is the program's first.
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && size > limit.rlim_cur / 16) return nullptr;
  const int id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
  if (id < 0) return nullptr;
  void* memory = shmat(id, nullptr, 0);
  shmctl(id, IPC_RMID, nullptr);
  if (memory == MAP_FAILED) return nullptr;
  // A core dump would have to allocate every untouched page in order to write it.
  madvise(memory, size, MADV_DONTDUMP);
  return memory;
}

bool has_steady_cycle_counter() {
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  char source[32] = {};
  const int file = openat(AT_FDCWD, "/sys/devices/system/clocksource/clocksource0/current_clocksource",
                          O_RDONLY | O_CLOEXEC);
  const ssize_t size = file >= 0 ? read(file, source, sizeof source - 1) : 0;
  if (file >= 0) close(file);
  pthread_setcancelstate(cancellation, nullptr);
  return size > 1 && std::string_view(source, static_cast<size_t>(size - 1)) == kCycleCounterName;
}

void find_own_stack(Address& low, Address& high) {
  const ErrnoKeeper errno_keeper;
  AgentThread thread{};
  pthread_attr_t attributes;
  if (const Thread* sampled = current_thread(); sampled != nullptr && sampled->stack_high != 0) {
    thread = *sampled;
  } else if (!may_make(Calls::kSignals) || !may_make(Calls::kEvents)) {
    thread.stack_high = 0;
  } else if (current_thread_id() == getpid()) {
    find_main_stack(thread);
  } else if (find_thread_functions() && libc().pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* start = nullptr;
    size_t size = 0;
    libc().pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    thread.stack_low = reinterpret_cast<Address>(start);
    thread.stack_high = thread.stack_low + size;
  }
  low = thread.stack_low;
  high = thread.stack_high;
}

}  // namespace nfr::agent_port
