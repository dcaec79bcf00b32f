// Uses page protection as a write barrier, with a SIGSEGV handler on a small (8 KiB)
// alternate stack. The handler must see exactly the program's own faults, on its own stack.
#include <signal.h>
#include <sys/mman.h>

#include "host.h"

enum { PAGES = 16 };
static char *heap, *alt;
static long page, alt_size;
static volatile long faults;

static void on_fault(int sig, siginfo_t* info, void* context) {
  (void)sig, (void)context;
  char *address = info->si_addr, *frame = __builtin_frame_address(0);
  if (address < heap || address >= heap + PAGES * page || frame < alt || frame >= alt + alt_size) {
    static const char text[] = "FAIL segv_altstack: a foreign fault, or the wrong stack\n";
    _exit(write(1, text, sizeof text - 1) < 0 ? 2 : 1);
  }
  for (volatile int i = 0; i < 5000; i++) {
  }
  mprotect(heap + (address - heap) / page * page, page, PROT_READ | PROT_WRITE);
  faults++;
}

int main(void) {
  page = sysconf(_SC_PAGESIZE);
  alt_size = 8192;
#ifdef _SC_MINSIGSTKSZ
  if (alt_size < sysconf(_SC_MINSIGSTKSZ) + 4096) alt_size = sysconf(_SC_MINSIGSTKSZ) + 4096;
#endif
  heap = mmap(NULL, PAGES * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char* guard = mmap(NULL, 16 * page + alt_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(heap != MAP_FAILED && guard != MAP_FAILED, "mmap: %s", strerror(errno));
  alt = guard + 16 * page;
  mprotect(alt, alt_size, PROT_READ | PROT_WRITE);
  CHECK(sigaltstack(&(stack_t){.ss_sp = alt, .ss_size = alt_size}, NULL) == 0, "%s", strerror(errno));
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGSEGV, &action, NULL);

  long writes = 0;
  for (long end = cpu_ms() + 500; cpu_ms() < end;) {
    mprotect(heap, PAGES * page, PROT_READ);
    for (int i = 0; i < PAGES; i++, writes++) ((volatile char*)heap)[i * page] = 1;
  }
  CHECK(faults == writes, "%ld faults for %ld writes", faults, writes);
  puts("ok segv_altstack");
  return 0;
}
