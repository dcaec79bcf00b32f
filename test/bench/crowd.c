// crowd threads|processes COUNT SECONDS: each of them works for half a millisecond, twice a second.

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../programs/spin.h"

enum { kPeriodMicros = 500000 };

static long rounds;

// It begins at its own point of the period, so that they do not all wake at once.
FRAME static void* member(void* number) {
  usleep((useconds_t)((size_t)number * 309017 % kPeriodMicros));
  for (long round = 0; round < rounds; round++) {
    spin(0.0005);
    usleep(kPeriodMicros);
  }
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const size_t count = strtoul(argv[2], NULL, 10);
  rounds = 2 * strtol(argv[3], NULL, 10);
  for (size_t number = 0; number < count; number++) {
    pthread_t thread;
    if (strcmp(argv[1], "threads") == 0) {
      if (pthread_create(&thread, NULL, member, (void*)number) != 0) return 1;
    } else if (fork() == 0) {
      _exit(member((void*)number) != NULL);
    }
  }
  while (wait(NULL) > 0) {
  }
  pthread_exit(NULL);
}
