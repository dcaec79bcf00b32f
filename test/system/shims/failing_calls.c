// Preloaded, it fails the calls named $FAIL_CALL in nfr while the file $FAIL_MARKER exists, except for the
// first $FAIL_AFTER of them. Each failure makes the marker one byte longer.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

static int fails(const char* call, int error) {
  static int passed;
  const char* chosen = getenv("FAIL_CALL");
  struct stat marker;
  if (strcmp(program_invocation_short_name, "nfr") != 0 || chosen == NULL || strcmp(chosen, call) != 0)
    return 0;
  if (stat(getenv("FAIL_MARKER"), &marker) != 0 || passed++ < atoi(getenv("FAIL_AFTER"))) return 0;
  if (truncate(getenv("FAIL_MARKER"), marker.st_size + 1) != 0) abort();
  errno = error;
  return 1;
}

long sysconf(int name) {
  return name == _SC_NPROCESSORS_ONLN && fails("sysconf", EINVAL) ? -1 : NEXT(sysconf)(name);
}

int socket(int domain, int type, int protocol) {
  return fails("socket", EMFILE) ? -1 : NEXT(socket)(domain, type, protocol);
}

pid_t fork(void) { return fails("fork", EAGAIN) ? -1 : NEXT(fork)(); }

int mkdir(const char* path, mode_t mode) { return fails("mkdir", EROFS) ? -1 : NEXT(mkdir)(path, mode); }

int open64(const char* path, int flags, ...) {
  if ((flags & O_CREAT) == 0) return NEXT(open64)(path, flags);
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  return strstr(path, ".jfr") != NULL && fails("open", EMFILE) ? -1 : NEXT(open64)(path, flags, mode);
}

size_t fwrite(const void* items, size_t size, size_t count, FILE* stream) {
  return fileno(stream) > STDERR_FILENO && fails("write", ENOSPC) ? 0
                                                                  : NEXT(fwrite)(items, size, count, stream);
}
