// take_turns ALPHA OMEGA: loads, runs and unloads two plugins by turns. Prints where each one was.

#include <dlfcn.h>
#include <stdlib.h>

#include "spin.h"

INLINED void visit(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == NULL) abort();
  void* entry = dlsym(library, "run_plugin");
  printf("%p\n", entry);
  ((void (*)(void))entry)();
  dlclose(library);
}

FRAME void visit_alpha(const char* path) { visit(path); }
FRAME void visit_omega(const char* path) { visit(path); }

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  for (int turn = 0; turn < 4; turn++) {
    visit_alpha(argv[1]);
    visit_omega(argv[2]);
  }
  return 0;
}
