// Above a coroutine's stack lies memory that must not be touched: a read would wait for a userfaultfd that
// nobody serves, where the system has those, and would in any case bring pages in.

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "coroutine.h"
#include "small_altstack.h"

enum { kPages = 32, kUserModeOnly = 1 };
#define SIZE (kPages * PAGE)

static void work(void) { burn(100); }

int main(void) {
  char* stack = map_memory(2 * (size_t)SIZE);
  const int faults = (int)syscall(SYS_userfaultfd, kUserModeOnly);
  struct uffdio_api api = {.api = UFFD_API};
  struct uffdio_register above = {.range = {(size_t)stack + SIZE, SIZE},
                                  .mode = UFFDIO_REGISTER_MODE_MISSING};
  if (faults >= 0 && ioctl(faults, UFFDIO_API, &api) == 0) ioctl(faults, UFFDIO_REGISTER, &above);
  run_coroutine(work, stack, SIZE);
  unsigned char resident[kPages] = {0};
  CHECK(mincore(stack + SIZE, SIZE, resident) == 0, "mincore: %s", strerror(errno));
  for (int page = 0; page < kPages; page++) CHECK(!(resident[page] & 1), "page %d was read", page);
  puts("ok " HOST_NAME);
}
