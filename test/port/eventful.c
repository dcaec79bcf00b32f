// eventful WHAT, in the chain of calls main, serve, handle:
//   events  commits ten events, with the numbers 0 to 9
//   crash   writes to a null pointer, in a leaf
//   usdt    prints its probe's descriptor, address and semaphore, and commits the events once it has read a
//   line

#include <nfr.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "frame.h"

static nfr_event_type* g_step;

FRAME void fault(volatile int* place) { *place = 1; }

FRAME void handle(int number, int crashes) {
  if (crashes) fault(NULL);
  const nfr_value values[] = {nfr_string("text"), nfr_int64(number)};
  if (nfr_enabled(g_step)) nfr_commit(g_step, NFR_NOW, values);
}

FRAME void serve(int crashes) {
  for (int number = 0; number < 10; number++) handle(number, crashes);
}

// As a tracer would: the note's owner is followed by the addresses of the probe, its base and its semaphore.
static void print_probe(void) {
  for (int descriptor = 3; descriptor < 16; descriptor++) {
    char file[4096];
    const ssize_t size = pread(descriptor, file, sizeof file, 0);
    for (ssize_t at = 0; at + 32 <= size; at += 4) {
      uint64_t addresses[3];
      memcpy(addresses, file + at + 8, sizeof addresses);
      if (memcmp(file + at - (at > 0 ? 4 : 0), "\3\0\0\0stapsdt", 12) != 0) continue;
      printf("%d %#llx %#llx\n", descriptor, (unsigned long long)addresses[0],
             (unsigned long long)addresses[2]);
    }
  }
  fflush(stdout);
}

int main(int argc, char** argv) {
  const nfr_field fields[] = {{"text", NFR_STRING}, {"number", NFR_INT64}};
  if (argc != 2) return 2;
  g_step = nfr_define("port.Step", fields, 2);
  if (strcmp(argv[1], "usdt") == 0) {
    nfr_add_usdt(g_step);
    print_probe();
    getchar();
  }
  // The recorder turns the type on when it has found it.
  for (int tries = 0; tries < 1000 && strcmp(argv[1], "events") == 0 && !nfr_enabled(g_step); tries++)
    usleep(10000);
  serve(strcmp(argv[1], "crash") == 0);
  return 0;
}
