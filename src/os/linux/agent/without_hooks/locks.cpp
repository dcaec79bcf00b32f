#include <sys/syscall.h>

#include "linux/agent/futex_hook.hpp"
#include "posix/agent/libc.hpp"

namespace nfr::agent_port {

long hooked_futex(long word, long operation, long value, long timeout, long other_word, long mask) {
  return libc().syscall(SYS_futex, word, operation, value, timeout, other_word, mask);
}

}  // namespace nfr::agent_port
