// Confines all its threads to the few system calls it needs, as sandboxed workers do, then computes.
// Any other call kills the process, including one made from a signal handler or at exit.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "host.h"
#include "seccomp_rules.h"

int main(void) {
  static const char text[] = "ok seccomp_sandbox\n";
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      ALLOW(clock_gettime),
      ALLOW(write),
      ALLOW(futex),
      ALLOW(rt_sigreturn),
      ALLOW(exit_group),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
  };
  struct sock_fprog program = {sizeof rules / sizeof rules[0], rules};
  burn(100);
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "prctl: %s", strerror(errno));
  CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0,
        "seccomp: %s", strerror(errno));
  burn(300);
  return write(1, text, sizeof text - 1) < 0;
}
