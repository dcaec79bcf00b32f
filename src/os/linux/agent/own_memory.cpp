// Keeps the agent's memory out of mlockall. The kernel would fill all of it, and count it against the
// program's limit, which is 8 MB as a rule.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "linux/agent/shared_memory.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/threads.hpp"
#include "runtime/agent/hook_port.hpp"

namespace nfr::agent_port {
namespace {

// MCL_ONFAULT and MLOCK_ONFAULT, which older headers lack. The first follows MCL_FUTURE on every CPU.
constexpr int kLockAllOnFault = MCL_FUTURE << 1;
constexpr int kLockOnFault = 1;

constinit std::atomic<bool> g_locks_future;

MemoryRange next_own_memory(Address address) {
  const auto tables = reinterpret_cast<Address>(agent::hook_memory().data());
  MemoryRange next = next_thread_memory(address);
  for (const MemoryRange own : {ring_memory(), MemoryRange{tables, tables + agent::hook_memory().size()}}) {
    if (own.end > address && own.end < next.end) next = own;
  }
  return next;
}

// Visits the parts of a mapping that are not the agent's.
template <typename Visit>
void visit_without_own(MemoryRange mapping, Visit visit) {
  for (Address start = mapping.start; start < mapping.end;) {
    const MemoryRange own = next_own_memory(start);
    if (own.start > start) visit(start, std::min(own.start, mapping.end) - start);
    start = own.end;
  }
}

// Each line of the kernel's list starts with "START-END ". False if there is no list.
template <typename Visit>
bool for_each_program_range(Visit visit) {
  const auto file =
      static_cast<int>(libc().syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC));
  if (file < 0) return false;
  Address bounds[2] = {};
  size_t field = 0;
  char text[512];
  for (long size = 0; (size = libc().syscall(SYS_read, file, text, sizeof text)) > 0;) {
    for (const char letter : std::span(text, static_cast<size_t>(size))) {
      if (letter == '\n') {
        visit_without_own({bounds[0], bounds[1]}, visit);
        bounds[0] = bounds[1] = field = 0;
      } else if (letter == '-' || letter == ' ') {
        field++;
      } else if (field < std::size(bounds)) {
        bounds[field] =
            16 * bounds[field] + static_cast<Address>(letter <= '9' ? letter - '0' : letter - 'a' + 10);
      }
    }
  }
  libc().syscall(SYS_close, file);
  return true;
}

void unlock_own_memory() {
  for (MemoryRange own = next_own_memory(0); own.start != kNoMemory.start; own = next_own_memory(own.end))
    libc().syscall(SYS_munlock, own.start, own.end - own.start);
}

int lock_program_memory(int flags) {
  rlim_t size = 0;
  rlimit limit{};
  if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 ||
      !for_each_program_range([&](Address, size_t part) { size += part; }))
    return libc().mlockall(flags);
  // The kernel judges the request, and the right to exceed the limit, without filling anything.
  const int saved_errno = errno;
  if (libc().mlockall(flags | kLockAllOnFault) != 0) {
    if (errno == EINVAL) return libc().mlockall(flags);
    if (errno != ENOMEM || size > limit.rlim_cur) return -1;
  }
  unlock_own_memory();
  if ((flags & MCL_FUTURE) != 0) libc().mlockall(flags & ~MCL_CURRENT);
  // Like mlockall, this overlooks what cannot be filled, such as guard pages.
  for_each_program_range([&](Address start, size_t part) {
    libc().syscall((flags & kLockAllOnFault) != 0 ? SYS_mlock2 : SYS_mlock, start, part, kLockOnFault);
  });
  errno = saved_errno;
  return 0;
}

}  // namespace

// Pages that cannot be touched are not filled, so there is time to unlock them.
void* map_own_memory(size_t size, size_t guard) {
  const bool is_locked = g_locks_future && may_make(Calls::kLocking);
  const bool is_plain = guard == 0 && !is_locked;
  constexpr int kAccess = PROT_READ | PROT_WRITE;
  void* memory =
      mmap(nullptr, size, is_plain ? kAccess : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  if (is_locked) libc().syscall(SYS_munlock, memory, size);
  if (is_plain || mprotect(static_cast<char*>(memory) + guard, size - guard, kAccess) == 0) return memory;
  if (may_make(Calls::kRelease)) munmap(memory, size);
  return nullptr;
}

}  // namespace nfr::agent_port

using namespace nfr::agent_port;

NFR_EXPORT int mlockall(int flags) {
  const bool spares_agent =
      (flags & MCL_CURRENT) != 0 && recorder_address() != nullptr && may_make(Calls::kLocking);
  const int result = spares_agent ? lock_program_memory(flags) : libc().mlockall(flags);
  if (result == 0) g_locks_future = (flags & MCL_FUTURE) != 0;
  return result;
}
