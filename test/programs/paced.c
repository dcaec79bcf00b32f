// Work that keeps step with the clock, as in a game loop. It prints the CPU seconds that it used.
//
// paced PERIOD_US SECONDS KIND: each period has `first`, and then one of these, for half of it each.
//   user    `second`
//   sleep   nothing, for `first` and `second` a tenth of the period each
//   calls   `in_calls`, which is in the system
//   faults  `in_faults`, which touches fresh pages
// The kind `relay` has no period: two threads on one processor wake each other in turn.

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

static int g_pipes[2][2];

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

FRAME static void first(long long end) {
  while (now() < end) count_to(2000);
}

FRAME static void second(long long end) {
  while (now() < end) count_to(2001);
}

FRAME static void in_calls(long long end) {
  static char buffer[1 << 14];
  static int file;
  if (file == 0) file = open("/dev/urandom", O_RDONLY);
  while (now() < end && read(file, buffer, sizeof buffer) > 0) continue;
}

FRAME static void in_faults(long long end) {
  enum { kSize = 64 << 10 };
  while (now() < end) {
    volatile char* pages = mmap(NULL, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int at = 0; at < kSize; at += 4096) pages[at] = 1;
    munmap((void*)pages, kSize);
  }
}

static void* give_way(void* seconds) {
  for (int round = 0; round % 4096 != 0 || thread_seconds() < atof(seconds) / 2; round++) {
    char baton = 0;
    if (write(g_pipes[0][1], &baton, 1) != 1 || read(g_pipes[1][0], &baton, 1) != 1) break;
  }
  close(g_pipes[0][1]);
  return NULL;
}

static void relay(char* seconds) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  pthread_t other;
  if (sched_setaffinity(0, sizeof one, &one) != 0 || pipe(g_pipes[0]) != 0 || pipe(g_pipes[1]) != 0) exit(1);
  pthread_create(&other, NULL, give_way, seconds);
  for (char baton; read(g_pipes[0][0], &baton, 1) == 1 && write(g_pipes[1][1], &baton, 1) == 1;) continue;
  pthread_join(other, NULL);
  print_usage();
  exit(0);
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  if (strcmp(argv[3], "relay") == 0) relay(argv[2]);
  const long long period = atoll(argv[1]) * 1000;
  const int sleeps = strcmp(argv[3], "sleep") == 0;
  void (*const rest)(long long) = strcmp(argv[3], "calls") == 0    ? in_calls
                                  : strcmp(argv[3], "faults") == 0 ? in_faults
                                                                   : second;
  for (int round = 0; round % 64 != 0 || thread_seconds() < atof(argv[2]); round++) {
    long long start = now() / period * period;
    if (sleeps) {
      start += period;
      clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                      &(struct timespec){start / 1000000000, start % 1000000000}, NULL);
      start = now();
    }
    first(start + period / (sleeps ? 10 : 2));
    rest(start + period / (sleeps ? 5 : 1));
  }
  print_usage();
}
