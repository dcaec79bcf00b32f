// Works in `seen`, escapes the agent in some way, and works as long in `hidden`. It prints the CPU seconds
// that it used.
//
// elusive SECONDS WAY [PROGRAM ARGUMENT...]: then it runs that program in a child.
//   plain    stays as it is
//   masked   blocks every signal, by a call that no wrapper sees
//   thread   does that in one of two threads, while the other goes on in `seen`
//   cloned   goes on in a child that the C library knows nothing of
//   private  as `masked`, and forbids being looked into
//   latch    reads SIGURG from a descriptor, and exits with the number that came
//   crash    as `masked` but for faults, and then crashes

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static double g_seconds;

FRAME static void seen(void) { spin(g_seconds); }
FRAME static void hidden(void) { spin(g_seconds); }
FRAME static void crash(volatile int* nowhere) { *nowhere = 1; }

static void* work_masked(void* unused) {
  const uint64_t all_but_faults = ~(1ULL << (SIGSEGV - 1));
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all_but_faults, NULL, sizeof all_but_faults);
  hidden();
  return unused;
}

static int work_behind_latch(void) {
  sigset_t urgent;
  sigemptyset(&urgent);
  sigaddset(&urgent, SIGURG);
  sigprocmask(SIG_BLOCK, &urgent, NULL);
  const int latch = signalfd(-1, &urgent, SFD_NONBLOCK);
  hidden();
  int count = 0;
  for (struct signalfd_siginfo info; read(latch, &info, sizeof info) > 0;) count++;
  return count;
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  g_seconds = atof(argv[1]);
  const char* way = argv[2];
  int status = 0;
  if (strcmp(way, "thread") != 0) seen();
  if (strcmp(way, "plain") == 0) {
    hidden();
  } else if (strcmp(way, "thread") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, work_masked, NULL);
    seen();
    pthread_join(thread, NULL);
  } else if (strcmp(way, "cloned") == 0) {
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
      hidden();
      _exit(0);
    }
    wait(NULL);
  } else if (strcmp(way, "latch") == 0) {
    status = work_behind_latch();
  } else {
    if (strcmp(way, "private") == 0) prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    work_masked(NULL);
    if (strcmp(way, "crash") == 0) crash(NULL);
  }
  if (argc > 3 && fork() == 0) _exit(execv(argv[3], argv + 3));
  wait(NULL);
  print_usage();
  return status;
}
