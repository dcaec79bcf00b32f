#include "posix/agent/masked_wait.hpp"

using namespace nfr::agent_port;

NFR_EXPORT int sigsuspend(const sigset_t* mask) { return wait_under(mask, libc().sigsuspend, mask); }

NFR_EXPORT int ppoll(pollfd* files, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  return wait_under(mask, libc().ppoll, files, count, timeout, mask);
}

NFR_EXPORT int pselect(int count, fd_set* reading, fd_set* writing, fd_set* failing, const timespec* timeout,
                       const sigset_t* mask) {
  return wait_under(mask, libc().pselect, count, reading, writing, failing, timeout, mask);
}
