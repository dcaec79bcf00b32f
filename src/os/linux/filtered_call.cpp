#include "linux/filtered_call.hpp"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "linux/procfs.hpp"
#include "posix/own_process.hpp"

namespace nfr::os {

int error_of(const std::function<bool()>& attempt) {
  if (has_seccomp_filter()) {
    // Without a signal at its end, it can be waited for even where SIGCHLD is ignored.
    const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));
    if (child == 0) {
      forbid_core_dump();
      attempt();
      _exit(0);
    }
    int status = 0;
    while (child > 0 && waitpid(child, &status, __WALL) < 0 && errno == EINTR) {
    }
    if (WIFSIGNALED(status)) return EPERM;
  }
  return attempt() ? 0 : errno;
}

}  // namespace nfr::os
