// segments [MOVE]: main calls outer, which calls leaf in a section of its own. First it may change its
// mappings: "data" makes a page of its data executable, and "code" replaces its code by a copy, as is done
// for huge pages. With "wait" after that, it then prints a line and waits for one.

#define _GNU_SOURCE
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kPage = 4096, kAllRights = PROT_READ | PROT_WRITE | PROT_EXEC };

static volatile unsigned long sink;
static _Alignas(kPage) char data[2 * kPage];

__attribute__((noinline, section("hot_text"))) void leaf(long n) {
  for (long i = 0; i < n; i++) sink = sink * 31 + i;
}

__attribute__((noinline)) void outer(long n) {
  leaf(n);
  sink++;
}

static int replace_code(struct dl_phdr_info* module, size_t size, void* inside) {
  for (const ElfW(Phdr)* segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
       segment++) {
    const uintptr_t start = module->dlpi_addr + segment->p_vaddr;
    if (segment->p_type != PT_LOAD || (uintptr_t)inside - start >= segment->p_memsz) continue;
    char* first = (char*)(start & -(uintptr_t)kPage);
    size = start + segment->p_memsz - (uintptr_t)first;
    void* copy = mmap(NULL, size, kAllRights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, first, size);
    if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, first) != first) exit(1);
    if (mprotect(first, size, PROT_READ | PROT_EXEC) != 0) exit(1);
    return 1;
  }
  return 0;
}

int main(int argc, char** argv) {
  if (argc > 1 && argv[1][0] == 'd' && mprotect(data + kPage, kPage, kAllRights) != 0) return 1;
  if (argc > 1 && argv[1][0] == 'c' && dl_iterate_phdr(replace_code, (void*)outer) != 1) return 1;
  if (argc > 2 && (write(1, "ready\n", 6) != 6 || getchar() == EOF)) return 1;
  outer(60000000L * argc);
  return sink == 1;
}
