// Forbids the calls that it has no use for, then ends a thread, starts one, forks, and runs a shell.
// The filter binds them all, and a forbidden call kills.
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "host.h"
#include "seccomp_rules.h"

static pthread_barrier_t barrier;

static void* work(void* argument) {
  burn(40);
  return argument;
}

static void* work_once_confined(void* argument) {
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  return work(argument);
}

static void confine(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      FORBID(socket),
      FORBID(memfd_create),
      FORBID(timer_create),
      FORBID(timer_delete),
      FORBID(getrusage),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog program = {sizeof rules / sizeof rules[0], rules};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "prctl: %s", strerror(errno));
  CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0,
        "seccomp: %s", strerror(errno));
}

int main(void) {
  pthread_barrier_init(&barrier, NULL, 2);
  const pthread_t earlier = start(work_once_confined, NULL);
  burn(60);
  pthread_barrier_wait(&barrier);
  confine();
  pthread_barrier_wait(&barrier);
  pthread_join(earlier, NULL);
  pthread_join(start(work, NULL), NULL);

  const pid_t child = fork();
  if (child == 0) _exit(execl("/bin/sh", "sh", "-c", ":", NULL));
  reap(child, "the shell of exec");
  const int status = system(":");
  CHECK(status == 0, "the shell of system() ended with status %#x", status);
  puts("ok seccomp_then_children");
  return 0;
}
