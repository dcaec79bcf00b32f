// Has a crash reporter: a SIGSEGV handler with SA_RESETHAND that reports and returns.
// It must run once, and the repeated fault must then kill with SIGSEGV.
#include <sys/mman.h>
#include <sys/prctl.h>

#include "host.h"
#include "signals.h"

static volatile int* reports;

static void report(int number) {
  burn(20);
  *reports += has_handler(number, SIG_DFL) ? 1 : 100;
}

static void crash(unsigned flags) {
  volatile char* forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  set_handler(SIGSEGV, report, flags);
  burn(40);
  prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
  *forbidden = 1;
  _exit(0);
}

static void check_crash(unsigned flags) {
  int status;
  *reports = 0;
  const pid_t child = fork();
  if (child == 0) crash(flags);
  CHECK(waitpid(child, &status, 0) == child, "waitpid: %s", strerror(errno));
  CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV, "the child ended with status %#x", status);
  CHECK(*reports == 1, "the handler did not run just once, with the default action restored");
}

int main(void) {
  reports = mmap(NULL, sizeof *reports, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  check_crash(SA_RESETHAND);
  check_crash(SA_RESETHAND | SA_NODEFER | SA_ONSTACK);
  puts("ok one_shot_fault_handler");
  return 0;
}
