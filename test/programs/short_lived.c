// short_lived threads|processes: does its work in pieces that each end long before a first sample is due.

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

FRAME void* piece(void* unused) {
  spin(0.001);
  return unused;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  for (int i = 0; i < 400; i++) {
    if (strcmp(argv[1], "threads") == 0) {
      pthread_t thread;
      if (pthread_create(&thread, NULL, piece, NULL) != 0) return 1;
      pthread_join(thread, NULL);
    } else if (fork() == 0) {
      piece(NULL);
      _exit(0);
    } else if (wait(NULL) < 0) {
      return 1;
    }
  }
  print_usage();
  return 0;
}
