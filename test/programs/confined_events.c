// confined_events INDEX: has a sandbox kill for one of the calls that events need, and then commits an event.

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "../hosts/seccomp_rules.h"
#include "nfr.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      FORBID(shmget),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const long calls[] = {SYS_shmget, SYS_shmat,   SYS_shmctl, SYS_memfd_create,
                        SYS_socket, SYS_madvise, SYS_mincore};
  rules[1].k = (unsigned)calls[strtoul(argv[1], NULL, 10) % (sizeof calls / sizeof *calls)];
  const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
    return 1;
  nfr_commit(nfr_define("test.Confined", NULL, 0), NFR_NOW, NULL);
  puts("survived");
  return 0;
}
