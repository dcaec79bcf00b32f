// Confines itself by a direct system call to a list that leaves out rt_sigreturn, since it handles
// no signals. Returning from any signal handler then kills the process.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "host.h"
#include "raw_call.h"
#include "seccomp_rules.h"

int main(void) {
  static const char text[] = "ok seccomp_no_signals\n";
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      ALLOW(clock_gettime),
      ALLOW(write),
      ALLOW(exit_group),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
  };
  struct sock_fprog program = {sizeof rules / sizeof rules[0], rules};
  burn(100);
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "could not set no_new_privs");
  long result = raw_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (long)&program, 0);
  CHECK(result == 0, "seccomp: %s", strerror(-result));
  burn(300);
  _exit(write(1, text, sizeof text - 1) < 0);
}
