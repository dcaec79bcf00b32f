// Generates two functions, one after the other, and describes them in a jitdump file. The second
// description stays in the buffer until the program ends, as it does in a real runtime.

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

// dec %rdi; jnz back; ret
static const unsigned char kLoop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
static FILE* dump;

static void put(uint64_t value, size_t size) { fwrite(&value, size, 1, dump); }

static void put_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  put((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec, 8);
}

static void generate(unsigned char* code, const char* name) {
  memcpy(code, kLoop, sizeof kLoop);
  put(0, 4);
  put(56 + strlen(name) + 1 + sizeof kLoop, 4);
  put_time();
  const uint64_t fields[] = {(uint64_t)getpid() << 32 | (uint64_t)getpid(), (uintptr_t)code, (uintptr_t)code,
                             sizeof kLoop, 0};
  fwrite(fields, sizeof fields, 1, dump);
  fwrite(name, strlen(name) + 1, 1, dump);
  fwrite(kLoop, sizeof kLoop, 1, dump);
}

static void run(unsigned char* code, clock_t length) {
  void (*function)(long) = NULL;
  memcpy(&function, &code, sizeof function);
  for (const clock_t end = clock() + length; clock() < end;) function(1000000);
}

int main(void) {
  char path[32];
  snprintf(path, sizeof path, "jit-%d.dump", getpid());
  dump = fopen(path, "w+");
  unsigned char* code =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (dump == NULL || code == MAP_FAILED ||
      mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
    return 1;
  const uint32_t header[] = {0x4a695444, 1, 40, 62, 0, (uint32_t)getpid()};
  fwrite(header, sizeof header, 1, dump);
  put_time();
  put(0, 8);
  generate(code, "written at once");
  fflush(dump);
  run(code, CLOCKS_PER_SEC / 2);
  generate(code + 64, "written at the end");
  run(code + 64, CLOCKS_PER_SEC);
  return 0;
}
