// scribble ring|events SEED: works and emits events, and meanwhile writes over the memory that it shares with
// the recorder. Prints "unharmed" at the end.

#include <nfr.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static nfr_event_type* tick;

static void emit(nfr_event_type* type) {
  const nfr_value values[] = {nfr_string("text"), nfr_int64(1)};
  if (nfr_enabled(type)) nfr_commit(type, NFR_NOW, values);
}

FRAME void* work(void* unused) {
  for (int i = 0; i < 500; i++) emit(tick);
  spin(0.005);
  return unused;
}

FRAME void before_scribbling(void) { spin(0.2); }

static unsigned char* find_mapping(const char* name) {
  FILE* maps = fopen("/proc/self/maps", "r");
  char line[512];
  while (fgets(line, sizeof line, maps) != NULL && strstr(line, name) == NULL) line[0] = '\0';
  fclose(maps);
  return (unsigned char*)strtoul(line, NULL, 16);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const nfr_field fields[] = {{"text", NFR_STRING}, {"number", NFR_INT64}};
  tick = nfr_define("test.Tick", fields, 2);
  unsigned char* memory = find_mapping(strcmp(argv[1], "ring") == 0 ? "/memfd:nfr" : "/SYSV");
  if (memory == NULL) return 3;
  srandom((unsigned)strtoul(argv[2], NULL, 10));
  before_scribbling();
  // The recorder comes round meanwhile.
  usleep(300000);

  // From a few bytes of the records, which leaves most checks to pass, to all of the control words.
  for (int round = 0; round < 40; round++) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    const size_t start = round < 20 ? 256 : 0;
    const size_t extent = (size_t)256 << random() % 13;
    for (size_t count = round % 4 == 3 ? extent : 16; count > 0; count--)
      memory[start + random() % extent] = (unsigned char)(round % 8 == 3 ? 0xff : random());
    char name[32];
    snprintf(name, sizeof name, "test.Late%d", round);
    emit(nfr_define(name, fields, 2));
    nfr_poll();
    pthread_join(thread, NULL);
    const pid_t child = fork();
    if (child == 0) _exit(work(NULL) != NULL);
    int status = 1;
    if (waitpid(child, &status, 0) != child || status != 0) return 4;
  }
  puts("unharmed");
  return 0;
}
