// Four threads load, call and unload system libraries, so code keeps appearing and vanishing.
// Every call must give the right answer, and the libraries must really be gone at the end.
#include <dlfcn.h>

#include "host.h"

static const char* const libraries[] = {"libresolv.so.2", "libanl.so.1", "libutil.so.1",
                                        "libBrokenLocale.so.1"};

static void* churn(void* arg) {
  for (long n = (long)arg; cpu_ms() < 200; n++) {
    void* lib = dlopen(libraries[n % 4], n & 4 ? RTLD_NOW : RTLD_LAZY);
    CHECK(lib, "dlopen: %s", dlerror());
    if (n % 4 == 0) {
      unsigned (*get16)(const unsigned char*) = dlsym(lib, "ns_get16");
      CHECK(get16, "dlsym: %s", dlerror());
      for (int i = 0; i < 20000; i++) {
        unsigned char bytes[2] = {i >> 8, i & 255};
        CHECK(get16(bytes) == (unsigned)i, "wrong result from a loaded library");
      }
    }
    CHECK(dlclose(lib) == 0, "dlclose: %s", dlerror());
  }
  return NULL;
}

static int is_loaded(const char* name) {
  void* lib = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (lib) dlclose(lib);
  return lib != NULL;
}

int main(void) {
  int before[4];
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) before[i] = is_loaded(libraries[i]);
  for (long i = 0; i < 4; i++) threads[i] = start(churn, (void*)i);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < 4; i++) CHECK(is_loaded(libraries[i]) == before[i], "%s stayed loaded", libraries[i]);
  puts("ok dlopen_churn");
  return 0;
}
