// stale SHAPE: works in a frame whose unwritten buffer holds the return addresses of calls that have ended.
// It is built without unwind data, for x86_64.

#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define FUNCTION __attribute__((noinline))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static volatile long count = 40000000;
static volatile unsigned long sink;

FUNCTION void note(void) { sink++; }
static void (*volatile note_pointer)(void) = note;

FUNCTION void format_line(long n) {
  char text[512];
  KEEP(text);
  for (long i = 0; i < n; i++) sink = sink * 31 + i;
  KEEP(text);
}
static void (*volatile format_pointer)(long) = format_line;

FUNCTION void read_key(void) {
  note();
  note_pointer();
  sink++;
}

FUNCTION void load_settings(int formats) {
  char name[64];
  KEEP(name);
  formats ? format_line(0) : read_key();
  KEEP(name);
}
static void (*volatile load_pointer)(int) = load_settings;

FUNCTION __attribute__((noreturn)) void serve(long n) {
  char text[512];
  KEEP(text);
  for (long i = 0; i < n; i++) sink = sink * 31 + i;
  exit(0);
}
static void (*volatile serve_pointer)(long) = serve;

FUNCTION void frameless(long n) {
  __asm__ volatile("1: imul %%rax, %%rax; dec %0; jnz 1b" : "+r"(n) : : "rax");
}

FUNCTION void handler(int signal) {
  format_line(count + signal);
  KEEP(0);
}

static void (*generate(int has_buffer))(long) {
  // sub $N, %rsp; 1: imul %rax, %rax; dec %rdi; jnz 1b; add $N, %rsp; ret
  const uint8_t code[] = {0x48, 0x81, 0xec, 0,    has_buffer, 0,    0,    0x48, 0x0f,       0xaf, 0xc0, 0x48,
                          0xff, 0xcf, 0x75, 0xf7, 0x48,       0x81, 0xc4, 0,    has_buffer, 0,    0,    0xc3};
  void* memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return (void (*)(long))memcpy(memory, code, sizeof code);
}

FUNCTION void run(const char* shape) {
  void (*const generated)(long) = generate(strcmp(shape, "generated buffer") == 0);
  const char letter = shape[0];
  signal(SIGUSR1, handler);
  load_pointer(letter == 'a');
  if (letter == 'd' || letter == 'a') format_line(count);
  if (letter == 'p') format_pointer(count);
  if (letter == 'n') serve(count);
  if (letter == 'e') serve_pointer(count);
  if (letter == 'f') frameless(count * 2);
  if (letter == 'g') generated(count * 2);
  if (letter == 's') raise(SIGUSR1);
  KEEP(0);
}

int main(int argc, char** argv) {
  if (argc == 2) run(argv[1]);
  return argc != 2;
}
