#include "posix/own_process.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace nfr::os {

void close_descriptors_from(int first, int kept) {
  for (int number = first; number < kept; number++) close(number);
  const int rest = std::max(first, kept + 1);
  if (syscall(SYS_close_range, rest, ~0U, 0) == 0) return;
  const long end = std::min(sysconf(_SC_OPEN_MAX), 65536L);
  for (int number = rest; number < end; number++) close(number);
}

void set_process_name(const char* name) { prctl(PR_SET_NAME, name); }

// A limit of 0 would not do: it is ignored where core dumps go to a pipe.
void forbid_core_dump() { prctl(PR_SET_DUMPABLE, 0); }

void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace nfr::os

// libunwind tries this call as it starts, for the sake of unwinding its own process, which nfr never has it
// do. systemd's usual filter kills for it. So libunwind finds this one instead.
extern "C" [[gnu::visibility("default")]] int mincore(void*, size_t, unsigned char*) {
  errno = ENOSYS;
  return -1;
}
