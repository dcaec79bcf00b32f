// The kernel works through a chain of requests while the program waits for the last. A program without
// signals never gets EINTR, whether it waits through the C library or, as liburing does, in its own assembly.

#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "host.h"
#include "raw_call.h"

enum { kChain = 128 };

static long wait_through_libc(long ring) {
  return syscall(SYS_io_uring_enter, ring, 0L, 1L, (long)IORING_ENTER_GETEVENTS, 0L, 0L) < 0 ? -errno : 0;
}

static long wait_directly(long ring) {
  return raw_call(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS);
}

static void run_chains(int ring, const struct io_uring_params* layout) {
  const int access = PROT_READ | PROT_WRITE;
  char* queues = mmap(NULL, layout->sq_off.array + kChain * sizeof(unsigned), access, MAP_SHARED, ring,
                      IORING_OFF_SQ_RING);
  struct io_uring_sqe* requests =
      mmap(NULL, kChain * sizeof *requests, access, MAP_SHARED, ring, IORING_OFF_SQES);
  volatile unsigned* submitted = (void*)(queues + layout->sq_off.tail);
  volatile unsigned* order = (void*)(queues + layout->sq_off.array);
  volatile unsigned* taken = (void*)(queues + layout->cq_off.head);
  volatile unsigned* completed = (void*)(queues + layout->cq_off.tail);

  const struct __kernel_timespec delay = {0, 20000};
  const struct io_uring_sqe timeout = {.opcode = IORING_OP_TIMEOUT,
                                       .addr = (size_t)&delay,
                                       .len = 1,
                                       .timeout_flags = IORING_TIMEOUT_ETIME_SUCCESS};
  for (unsigned i = 0; i < kChain; i++) {
    requests[i] = i == 0 || i == kChain - 1 ? timeout : (struct io_uring_sqe){.opcode = IORING_OP_NOP};
    if (i < kChain - 1) requests[i].flags = IOSQE_IO_LINK | IOSQE_CQE_SKIP_SUCCESS;
    order[i] = i;
  }
  for (long round = 0, end = cpu_ms() + 200; cpu_ms() < end; round++) {
    *submitted += kChain;
    CHECK(syscall(SYS_io_uring_enter, (long)ring, (long)kChain, 0L, 0L, 0L, 0L) == kChain,
          "could not submit");
    while (*taken == *completed) {
      const long result = round % 2 == 0 ? wait_through_libc(ring) : wait_directly(ring);
      CHECK(result >= 0, "round %ld: %s", round, strerror((int)-result));
    }
    *taken += 1;
  }
}

int main(void) {
  struct io_uring_params layout = {0};
  const int ring = (int)syscall(SYS_io_uring_setup, kChain, &layout);
  if (ring < 0 || !(layout.features & IORING_FEAT_CQE_SKIP))
    skip("this system has no io_uring of Linux 5.17");
  run_chains(ring, &layout);
  burn(20);
  puts("ok " HOST_NAME);
}
