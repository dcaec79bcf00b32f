// Runs a program, and appends to a file the microseconds of CPU that it and its waited-for children used,
// and the most kilobytes that one of them had resident.
//
// Usage: cpu_time FILE PROGRAM ARG...

#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static long long micros(struct timeval time) { return time.tv_sec * 1000000LL + time.tv_usec; }

static int fail(const char* what) {
  perror(what);
  return 127;
}

int main(int argc, char** argv) {
  if (argc < 3) {
    fputs("Usage: cpu_time FILE PROGRAM ARG...\n", stderr);
    return 2;
  }
  const pid_t child = fork();
  if (child < 0) return fail("fork");
  if (child == 0) {
    execvp(argv[2], argv + 2);
    _exit(fail(argv[2]));
  }

  int status = 0;
  struct rusage usage;
  if (wait4(child, &status, 0, &usage) < 0) return fail("wait4");
  FILE* file = fopen(argv[1], "a");
  if (file == NULL) return fail(argv[1]);
  fprintf(file, "%lld %ld\n", micros(usage.ru_utime) + micros(usage.ru_stime), usage.ru_maxrss);
  if (fclose(file) != 0) return fail(argv[1]);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
