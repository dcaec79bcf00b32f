// A service that obeys one order a line, and answers each with a line. Built as `linked`, which calls
// nfr_init, and as `unlinked`, which knows nothing of libnfr. Its first line is its id and its arguments.

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#ifndef UNLINKED
#include "nfr.h"
#endif

// Twice the CPU time that a thread may use before it learns that sampling has begun.
static const double kWorkSeconds = 0.2;

FRAME void early_work(void) { spin(kWorkSeconds); }

FRAME void late_work(void) { spin(kWorkSeconds); }

static int entries(const char* path) {
  DIR* directory = opendir(path);
  if (directory == NULL) exit(3);
  int count = 0;
  while (readdir(directory) != NULL) count++;
  closedir(directory);
  return count - 2;
}

// A SIGCHLD shows only if the program was started with it blocked.
static void print_census(void) {
  sigset_t pending;
  sigpending(&pending);
  printf("children=%d threads=%d descriptors=%d sigchld=%d\n", waitpid(-1, NULL, WNOHANG | __WALL) >= 0,
         entries("/proc/self/task"), entries("/proc/self/fd") - 1, sigismember(&pending, SIGCHLD));
}

static int run_with(char** variables, const char* command) {
  const pid_t child = fork();
  if (child == 0) {
    execle("/bin/sh", "sh", "-c", command, (char*)NULL, variables);
    _exit(127);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

static void become_daemon(void) {
  if (fork() != 0) exit(0);
  setsid();
  printf("%d\n", getpid());
}

int main(int argc, char** argv, char** first_variables) {
#ifndef UNLINKED
  nfr_init(&argc, argv);
#endif
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("%d", getpid());
  for (int i = 1; i < argc; i++) printf(" %s", argv[i]);
  puts(argv[argc] == NULL ? "" : " (unterminated)");

  for (char line[4096]; fgets(line, sizeof line, stdin) != NULL;) {
    if (strcmp(line, "early\n") == 0) {
      early_work();
      puts("done");
    } else if (strcmp(line, "late\n") == 0) {
      late_work();
      puts("done");
    } else if (strcmp(line, "census\n") == 0) {
      print_census();
    } else if (strcmp(line, "daemon\n") == 0) {
      become_daemon();
    } else if (strncmp(line, "system ", 7) == 0) {
      printf("%d\n", system(line + 7));
    } else if (strncmp(line, "copied ", 7) == 0) {
      printf("%d\n", run_with(first_variables, line + 7));
    } else {
      return 2;
    }
  }
  return 0;
}
