// Runs generated code from short-lived anonymous mappings with no unwind tables. The frame pointer
// holds garbage: small numbers, wild addresses, a protected page, or a frame that points to itself.
#include <stdint.h>
#include <sys/mman.h>

#include "host.h"

// uint64_t sum(uint64_t n, uintptr_t fp): adds n + (n - 1) + ... + 1 with fp as frame pointer.
#if defined(__x86_64__)
static const uint8_t code[] = {
    0x55,              // push rbp
    0x48, 0x89, 0xf5,  // mov rbp, rsi
    0x31, 0xc0,        // xor eax, eax
    0x48, 0x01, 0xf8,  // 1: add rax, rdi
    0x48, 0xff, 0xcf,  // dec rdi
    0x75, 0xf8,        // jnz 1b
    0x5d,              // pop rbp
    0xc3,              // ret
};
#elif defined(__aarch64__)
static const uint32_t code[] = {
    0xa9bf7bfd,  // stp x29, x30, [sp, #-16]!
    0xaa0103fd,  // mov x29, x1
    0xd2800002,  // mov x2, #0
    0x8b000042,  // 1: add x2, x2, x0
    0xf1000400,  // subs x0, x0, #1
    0x54ffffc1,  // b.ne 1b
    0xaa0203e0,  // mov x0, x2
    0xa8c17bfd,  // ldp x29, x30, [sp], #16
    0xd65f03c0,  // ret
};
#elif defined(__powerpc64__)
static const uint32_t code[] = {
    0xfbe1fff8,  // std r31, -8(r1)
    0x7c9f2378,  // mr r31, r4
    0x38a00000,  // li r5, 0
    0x7ca51a14,  // 1: add r5, r5, r3
    0x3463ffff,  // addic. r3, r3, -1
    0x4082fff8,  // bne 1b
    0x7ca32b78,  // mr r3, r5
    0xebe1fff8,  // ld r31, -8(r1)
    0x4e800020,  // blr
};
#else
static const uint8_t code[] = {0};
#endif

int main(void) {
  if (sizeof code == 1) skip("there is no machine code for this CPU");
  const uint64_t n = 1000000;
  long page = sysconf(_SC_PAGESIZE);
  uintptr_t loop[2] = {(uintptr_t)loop, (uintptr_t)main};
  for (long round = 0, end = cpu_ms() + 500; cpu_ms() < end; round++) {
    char* memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED, "mmap: %s", strerror(errno));
    memcpy(memory, code, sizeof code);
    __builtin___clear_cache(memory, memory + sizeof code);
    CHECK(mprotect(memory, page, PROT_READ | PROT_EXEC) == 0, "mprotect: %s", strerror(errno));
    mprotect(memory + page, page, PROT_NONE);
    uintptr_t garbage[] = {0,
                           8,
                           0xdeadbeefdeadbee8,
                           (uintptr_t)memory + page,
                           (uintptr_t)loop,
                           (uintptr_t)loop + 0x10000,
                           (uintptr_t)loop + 3};
    uint64_t (*sum)(uint64_t, uintptr_t) = (uint64_t(*)(uint64_t, uintptr_t))memory;
    errno = 0;
    uint64_t result = sum(n, garbage[round % 7]);
    int error = errno;
    CHECK(result == n * (n + 1) / 2, "the generated code gave a wrong sum");
    CHECK(error == 0, "errno became %d inside the generated code", error);
    munmap(memory, 2 * page);
  }
  puts("ok jit_code");
  return 0;
}
