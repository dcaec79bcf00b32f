// Allocates known amounts at known places. The first argument names the scene.

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nfr.h"
#include "spin.h"

enum { kMegabyte = 1 << 20, kBlocks = 8192 };
static void* volatile sink;
static void* blocks[kBlocks];

FRAME static void small_churn(size_t total) {
  for (size_t done = 0; done < total; done += 96) free(sink = malloc(96));
}

FRAME static void large_churn(size_t total) {
  for (size_t done = 0; done < total; done += 100000) free(sink = calloc(1000, 100));
}

FRAME static void aligned_churn(size_t total) {
  for (size_t done = 0; done < total; done += 3 * 1024UL) {
    void* block = NULL;
    if (posix_memalign(&block, 64, 1024) == 0) free(sink = block);
    free(sink = aligned_alloc(64, 1024));
    free(sink = memalign(64, 1024));
  }
}

FRAME static void leak(size_t total) {
  for (size_t done = 0; done < total; done += 4000) sink = malloc(4000);
}

FRAME static void fill_blocks(void) {
  for (int index = 0; index < kBlocks; index++) blocks[index] = malloc(4000);
}

FRAME static void* free_blocks(void* unused) {
  for (int index = 0; index < kBlocks; index++) free(blocks[index]);
  return unused;
}

FRAME static void grow_blocks(void) {
  for (int index = 0; index < kBlocks; index++) blocks[index] = realloc(blocks[index], 8000);
}

FRAME static void fail_to_grow_blocks(void) {
  volatile size_t too_much = PTRDIFF_MAX;
  for (int index = 0; index < kBlocks; index++) {
    if (realloc(blocks[index], too_much) != NULL) abort();
  }
}

FRAME static char* map_region(size_t size) {
  return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

FRAME static void take_from_pool(char* arena, size_t size) {
  for (size_t used = 0; used < size; used += 4000) nfr_note_alloc(arena + used, 4000);
}

static void in_child(void (*work)(void)) {
  if (fork() == 0) {
    work();
    kill(getpid(), SIGKILL);
  }
  wait(NULL);
}

static void free_all_and_leak(void) {
  free_blocks(NULL);
  leak(32UL * kMegabyte);
}

static void sites(void) {
  for (int round = 0; round < 16; round++) {
    small_churn(8UL * kMegabyte);
    large_churn(8UL * kMegabyte);
    aligned_churn(8UL * kMegabyte);
    leak(8UL * kMegabyte);
  }
}

static void threads(void) {
  fill_blocks();
  pthread_t other;
  pthread_create(&other, NULL, free_blocks, NULL);
  pthread_join(other, NULL);
}

static void reallocation(void) {
  fill_blocks();
  grow_blocks();
  fail_to_grow_blocks();
}

static void forks(void) {
  fill_blocks();
  in_child(free_all_and_leak);
}

static void daemon_scene(void) {
  fill_blocks();
  if (fork() != 0) _exit(0);
  usleep(300000);
}

static void replacement(void) {
  fill_blocks();
  execl("/bin/true", "true", NULL);
}

static void mappings(void) {
  munmap(map_region(64UL * kMegabyte), 64UL * kMegabyte);
  char* kept = map_region(64UL * kMegabyte);
  munmap(kept, 8UL * kMegabyte);
  munmap(kept + 16UL * kMegabyte, 8UL * kMegabyte);
  sink = mremap(map_region(8UL * kMegabyte), 8UL * kMegabyte, 16UL * kMegabyte, MREMAP_MAYMOVE);
}

static void pool(void) {
  static char arena[64 * kMegabyte];
  take_from_pool(arena, 64000000);
  nfr_note_free_range(arena, 16000000);
  for (size_t at = 16000000; at < 32000000; at += 4000) nfr_note_free(arena + at);
}

// Does what each letter of its input says.
static void service(void) {
  printf("%d\n", getpid());
  fflush(stdout);
  for (char order = 0; read(STDIN_FILENO, &order, 1) == 1;) {
    if (order == 'l') leak(32UL * kMegabyte);
    if (order == 'f') fill_blocks();
    if (order == 'u') free_blocks(NULL);
    if (order == 'c') small_churn(256UL * kMegabyte);
    if (order == '\n' && write(STDOUT_FILENO, "done\n", 5) != 5) abort();
  }
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } kScenes[] = {{"sites", sites},   {"threads", threads},     {"realloc", reallocation},
                 {"fork", forks},    {"daemon", daemon_scene}, {"exec", replacement},
                 {"mmap", mappings}, {"pool", pool},           {"service", service}};
  for (size_t index = 0; index < sizeof kScenes / sizeof *kScenes && argc > 1; index++) {
    if (strcmp(argv[1], kScenes[index].name) == 0) kScenes[index].run();
  }
  return 0;
}
