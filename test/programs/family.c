// family children|threads COUNT MILLISECONDS: all are alive at once, and each uses that much CPU. Exits
// with 7.

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

enum { kMaxMembers = 2000, kSmallStack = 128 << 10, kStatus = 7 };

static long milliseconds;
static int done[2];
static int release[2];

FRAME void member_work(void) { spin((double)milliseconds / 1000); }

static void* member(void* unused) {
  member_work();
  char byte = 0;
  if (write(done[1], &byte, 1) != 1 || read(release[0], &byte, 1) != 0) _exit(1);
  return unused;
}

int main(int argc, char** argv) {
  const int count = argc == 4 ? (int)strtol(argv[2], NULL, 10) : 0;
  if (count < 1 || count > kMaxMembers || pipe(done) != 0 || pipe(release) != 0) return 1;
  milliseconds = strtol(argv[3], NULL, 10);
  const int has_threads = strcmp(argv[1], "threads") == 0;
  static pthread_t threads[kMaxMembers];
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, kSmallStack);

  for (int i = 0; i < count; i++) {
    const pid_t child = has_threads ? 1 : fork();
    if (child < 0 || (has_threads && pthread_create(&threads[i], &small, member, NULL) != 0)) return 2;
    if (child > 0) continue;
    close(release[1]);
    member(NULL);
    _exit(0);
  }
  char byte;
  for (int i = 0; i < count; i++) {
    if (read(done[0], &byte, 1) != 1) return 3;
  }
  close(release[1]);
  for (int i = 0, status = 0; i < count; i++) {
    if (has_threads ? pthread_join(threads[i], NULL) != 0 : wait(&status) < 0 || status != 0) return 4;
  }
  return kStatus;
}
