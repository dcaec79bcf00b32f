// resident [THREADS]: a process to attach to. It prints its pid, and does what each line of its input says
// until that ends. THREADS more threads wait throughout.
//
//   work SECONDS      computes, then prints "done"
//   thread SECONDS    the same in a new thread
//   child SECONDS     the same in a forked child
//   spawn SECONDS     computes, and starts an empty thread after each millisecond
//   naps SECONDS      computes, and sleeps for a moment after each 50 microseconds or so
//   buffer SECONDS    computes in a new thread, below a buffer that it never touches
//   read SECONDS      spends the time in the system
//   duty SECONDS      sleeps for 70% of the time, and prints the share that it really did
//   plugin PATH       loads a plugin, works in it for 0.32 s and keeps it

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static double wall_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

FRAME void work(double seconds) { spin(seconds); }
FRAME void work_in_child(double seconds) { spin(seconds); }

FRAME void* work_in_thread(void* seconds) {
  pthread_setname_np(pthread_self(), "latecomer");
  spin(*(double*)seconds);
  return NULL;
}

FRAME void* do_nothing(void* unused) { return unused; }

FRAME void spawn(double seconds) {
  for (const double end = thread_seconds() + seconds; thread_seconds() < end;) {
    pthread_t thread;
    spin(0.001);
    if (pthread_create(&thread, NULL, do_nothing, NULL) == 0) pthread_join(thread, NULL);
  }
}

FRAME void between_naps(void) { count_to(200000); }

FRAME void naps(double seconds) {
  for (const double end = thread_seconds() + seconds; thread_seconds() < end;) {
    for (int i = 0; i < 100; i++) {
      between_naps();
      usleep(1);
    }
  }
}

FRAME void* above_buffer(void* seconds) {
  char buffer[20000];
  work(*(double*)seconds);
  __asm__ volatile("" : : "r"(buffer));
  return NULL;
}

FRAME void read_zeros(double seconds) {
  static char buffer[1 << 20];
  const int zero = open("/dev/zero", O_RDONLY);
  for (const double end = thread_seconds() + seconds; thread_seconds() < end;) {
    for (int i = 0; i < 50; i++) {
      if (read(zero, buffer, sizeof buffer) != sizeof buffer) abort();
    }
  }
  close(zero);
}

FRAME void sleeping(double seconds) { usleep((useconds_t)(seconds * 1e6)); }

FRAME void computing(double seconds) {
  for (const double end = wall_seconds() + seconds; wall_seconds() < end;) count_to(20000);
}

FRAME double duty(double seconds) {
  const double start = wall_seconds();
  double computed = 0;
  while (wall_seconds() < start + seconds) {
    sleeping(0.014);
    computed -= wall_seconds();
    computing(0.006);
    computed += wall_seconds();
  }
  return 1 - computed / (wall_seconds() - start);
}

FRAME void* idle(void* unused) {
  for (;;) pause();
  return unused;
}

static void obey(const char* order, const char* argument) {
  double seconds = strtod(argument, NULL);
  pthread_t thread;
  if (strcmp(order, "duty") == 0) {
    printf("%f\n", duty(seconds));
    return;
  }
  if (strcmp(order, "work") == 0) work(seconds);
  if (strcmp(order, "spawn") == 0) spawn(seconds);
  if (strcmp(order, "naps") == 0) naps(seconds);
  if (strcmp(order, "buffer") == 0 && pthread_create(&thread, NULL, above_buffer, &seconds) == 0)
    pthread_join(thread, NULL);
  if (strcmp(order, "read") == 0) read_zeros(seconds);
  if (strcmp(order, "thread") == 0 && pthread_create(&thread, NULL, work_in_thread, &seconds) == 0)
    pthread_join(thread, NULL);
  if (strcmp(order, "child") == 0 && fork() == 0) {
    work_in_child(seconds);
    _exit(0);
  }
  for (int i = 0; strcmp(order, "plugin") == 0 && i < 8; i++)
    ((void (*)(void))dlsym(dlopen(argument, RTLD_NOW), "run_plugin"))();
  wait(NULL);
  puts("done");
}

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 16);
  for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
    pthread_t thread;
    if (pthread_create(&thread, &small, idle, NULL) != 0) return 1;
  }
  printf("%d\n", getpid());
  char order[16];
  char argument[1024];
  while (scanf("%15s %1023s", order, argument) == 2) obey(order, argument);
  return 0;
}
