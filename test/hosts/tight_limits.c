// Runs itself under small limits on file size, address space and queued signals.
// The child must live, start a thread, and get most of its address space.
#include <sys/mman.h>
#include <sys/resource.h>

#include "host.h"

enum { MEBIBYTE = 1 << 20 };

static void* work(void* argument) {
  burn(20);
  return argument;
}

static void run_self_under(int resource, rlim_t value, const char* name, const char* what) {
  const struct rlimit limit = {value, value};
  const pid_t child = fork();
  if (child == 0) _exit(setrlimit(resource, &limit) != 0 ? 2 : execl("/proc/self/exe", name, "child", NULL));
  reap(child, what);
}

static int be_child(void) {
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, MEBIBYTE);
  if (pthread_create(&thread, &small, work, NULL) != 0) return 3;
  pthread_join(thread, NULL);
  return mmap(NULL, 56 * MEBIBYTE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? 4 : 0;
}

int main(int count, char** arguments) {
  if (count > 1) return be_child();
  burn(60);
  run_self_under(RLIMIT_FSIZE, 0, arguments[0], "the child that may write no file");
  run_self_under(RLIMIT_FSIZE, 100000, arguments[0], "the child that may write small files");
  run_self_under(RLIMIT_AS, 64 * MEBIBYTE, arguments[0], "the child with little address space");
  run_self_under(RLIMIT_SIGPENDING, 0, arguments[0], "the child that may queue no signal");
  puts("ok tight_limits");
  return 0;
}
