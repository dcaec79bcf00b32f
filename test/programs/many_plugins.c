// many_plugins PLUGIN...: loads each, and runs every hundredth. Then it prints its shared memory in kB.

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    void* plugin = dlopen(argv[i], RTLD_NOW);
    if (plugin == NULL) return 1;
    void (*run)(void) = NULL;
    *(void**)&run = dlsym(plugin, "run_plugin");
    if (i % 100 == 0) run();
  }
  FILE* status = fopen("/proc/self/status", "r");
  for (char line[256]; fgets(line, sizeof line, status) != NULL;) {
    if (strncmp(line, "RssShmem:", 9) == 0) fputs(line + 9, stdout);
  }
  return fclose(status);
}
