// A thread computes while a part of its stack cannot be read: first a page further up, which a copy meets
// halfway, then the page of the stack pointer itself. Afterwards it computes with a sound stack. Prints "ok".

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifdef _WIN32
#include <windows.h>
static int set_readable(void* start, size_t size, int readable) {
  DWORD before = 0;
  return VirtualProtect(start, size, readable ? PAGE_READWRITE : PAGE_NOACCESS, &before) ? 0 : -1;
}
#else
#include <sys/mman.h>
static int set_readable(void* start, size_t size, int readable) {
  return mprotect(start, size, readable ? PROT_READ | PROT_WRITE : PROT_NONE);
}
#endif

#define FRAME __attribute__((noinline, used))

// No system has larger pages.
enum { kPage = 1 << 16 };

static volatile int g_stage;
static volatile int g_reached;
static char* volatile g_buffer;

// These keep all that they need in registers.
FRAME static void below_hole(void) {
  for (g_reached = 1; g_stage == 0;) continue;
}
FRAME static void without_stack(void) {
  for (g_reached = 2; g_stage == 1;) continue;
}
FRAME static void afterwards(void) {
  for (g_reached = 3; g_stage == 2;) continue;
}

FRAME static void* victim(void* unused) {
  char buffer[3 * kPage];
  g_buffer = buffer;
  below_hole();
  without_stack();
  afterwards();
  g_buffer = NULL;
  return unused;
}

static double cpu_seconds(void) {
  struct timespec now;
  if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now) != 0) abort();
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// By CPU time, so that a busy machine gives as many samples. The first stage must also outlast the search for
// the new thread by a source that works from outside, which pauses for up to half a second.
static void wait_for_work(int stage) {
  for (const double end = cpu_seconds() + (stage == 1 ? 1.0 : 0.3); cpu_seconds() < end;) usleep(20000);
}

static void run_stage(int stage, uintptr_t start, size_t size) {
  if (size > 0 && set_readable((void*)start, size, 0) != 0) abort();
  wait_for_work(stage);
  if (size > 0 && set_readable((void*)start, size, 1) != 0) abort();
  g_stage = stage;
  while (g_reached == stage && stage < 3) usleep(1000);
}

int main(void) {
  pthread_t thread;
  pthread_attr_t roomy;
  pthread_attr_init(&roomy);
  pthread_attr_setstacksize(&roomy, (size_t)16 * kPage);
  if (pthread_create(&thread, &roomy, victim, NULL) != 0) return 1;
  while (g_reached == 0) usleep(1000);
  const uintptr_t lowest = (uintptr_t)g_buffer & ~(uintptr_t)(kPage - 1);
  run_stage(1, lowest + kPage, kPage);
#ifdef __sparc__
  // Any trap saves the register windows at the stack pointer, so that page alone must stay.
  run_stage(2, lowest + kPage, kPage);
#elif defined(_WIN32)
  // Pages below the stack pointer may not have been committed.
  const uintptr_t page = ((uintptr_t)g_buffer - 64) & ~(uintptr_t)4095;
  run_stage(2, page, kPage);
#else
  run_stage(2, lowest - kPage, (size_t)2 * kPage);
#endif
  run_stage(3, 0, 0);
  pthread_join(thread, NULL);
  puts("ok");
  return 0;
}
