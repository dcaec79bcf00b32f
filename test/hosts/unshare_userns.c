// Enters a new user namespace, which the kernel refuses with EINVAL if the process has a second thread.
// Systems that forbid user namespaces answer with another error, which is accepted.
#include <sched.h>

#include "host.h"

int main(void) {
  burn(200);
  // CLONE_THREAD alone applies the same test and needs no permission.
  CHECK(unshare(CLONE_THREAD) == 0 || errno != EINVAL, "the process is not single-threaded");
  if (unshare(CLONE_NEWUSER) != 0)
    CHECK(errno == EPERM || errno == EACCES || errno == ENOSPC || errno == ENOSYS, "unshare: %s",
          strerror(errno));
  burn(200);
  puts("ok unshare_userns");
  return 0;
}
