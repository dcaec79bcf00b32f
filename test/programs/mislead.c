// mislead LIBRARY OTHER [quick]: gives up root, loads LIBRARY, and has the agent report it as OTHER. Then it
// works there. Unless it is quick, it outlives the recorder's next look.

#include <dlfcn.h>
#include <grp.h>
#include <link.h>
#include <unistd.h>

enum { kNobody = 65534 };

int main(int argc, char** argv) {
  if (argc < 3 || setgroups(0, NULL) != 0 || setgid(kNobody) != 0 || setuid(kNobody) != 0) return 2;
  // The recorder looks at its rights once a second.
  if (argc > 3) usleep(1500000);
  void* library = dlopen(argv[1], RTLD_NOW);
  struct link_map* entry = NULL;
  if (library == NULL || dlinfo(library, RTLD_DI_LINKMAP, &entry) != 0) return 3;
  entry->l_name = argv[2];
  ((void (*)(void))dlsym(library, "run_plugin"))();
  if (argc == 3) usleep(400000);
  _exit(0);
}
