// Replaces itself by exec twenty times without forking, as launchers do, the last time with an
// empty environment. A timer or signal that survives exec meets the default action and kills it.
#include <stdlib.h>

#include "host.h"

int main(int argc, char** argv) {
  int stage = 0;
  if (argc > 0) sscanf(argv[0], "stage %d", &stage);
  if (stage == 20) {
    burn(200);
    puts("ok exec_chain");
    return 0;
  }
  burn(15);
  char name[32], *args[] = {name, NULL}, *empty[] = {NULL};
  snprintf(name, sizeof name, "stage %d", stage + 1);
  execve("/proc/self/exe", args, stage == 19 ? empty : environ);
  CHECK(0, "execve: %s", strerror(errno));
}
