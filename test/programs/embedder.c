// Works in native code for a while, then loads the library that it is given and runs Python from that.

#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  for (volatile int count = 0; count < 20000000; count = count + 1) continue;
  void* library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
  if (library == NULL) return fprintf(stderr, "%s\n", dlerror()), 1;
  int (*run)(int, char**) = NULL;
  *(void**)&run = dlsym(library, "Py_BytesMain");
  return run(argc - 1, argv + 1);
}
