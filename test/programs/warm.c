// warm FILE APPLICATION CAPTURE BUDGET_MS HANDLER_MS [KIND COUNT]...: replays, printing each request, and
// then captures. A request is its number, a NUL and a byte that is not text.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nfr_warmup.h"

static nfr_warmup* g_warmup;
static long g_handler_ms;

static void handle(const char* kind, const void* bytes, size_t size, void* unused) {
  (void)unused;
  const char* text = bytes;
  if (!nfr_warmup_is_replaying() || size != strlen(text) + 2 || text[size - 1] != '\xff') abort();
  printf("replayed %s %s %d\n", kind, text, gettid());
  nfr_warmup_capture(g_warmup, "again", bytes, size);
  usleep((useconds_t)(1000 * g_handler_ms));
}

int main(int argc, char** argv) {
  if (argc < 6) return 2;
  const nfr_warmup_options options = {
      .path = argv[1], .application = argv[2], .capture = atoi(argv[3]), .per_kind = 20, .largest = 20};
  g_warmup = nfr_warmup_open(&options);
  g_handler_ms = atol(argv[5]);
  if (g_warmup != NULL && nfr_warmup_ready(g_warmup)) abort();
  nfr_warmup_replay(g_warmup, handle, NULL, 3, 1000000 * atoll(argv[4]));
  nfr_warmup_wait(g_warmup);
  if (!nfr_warmup_ready(g_warmup) || nfr_warmup_is_replaying()) abort();
  char text[300];
  printf("ready %s\n", nfr_warmup_describe(g_warmup, text, sizeof text));
  nfr_warmup_capture(g_warmup, "too-large", text, 21);
  for (int at = 6; at + 1 < argc; at += 2) {
    for (int number = 0; number < atoi(argv[at + 1]); number++)
      nfr_warmup_capture(g_warmup, argv[at], text,
                         (size_t)snprintf(text, sizeof text, "%d%c\xff", number, 0));
  }
  nfr_warmup_close(g_warmup);
  return 0;
}
