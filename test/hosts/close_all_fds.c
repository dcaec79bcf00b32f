// A freshly started copy closes every descriptor above 2 and opens data files that reuse the numbers.
// After it has exited, nobody else may have read, written or closed those files.
#include <fcntl.h>
#include <stdlib.h>

#include "host.h"

enum { FILES = 16 };
static const char payload[] = "the program's own data\n";

// Closes every descriptor above 2, reuses the numbers for data files, works, and exits.
static void serve(const char* dir) {
  int fds[FILES];
  CHECK(chdir(dir) == 0, "chdir: %s", strerror(errno));
  for (int fd = sysconf(_SC_OPEN_MAX) < 65536 ? sysconf(_SC_OPEN_MAX) : 65536; fd > 2; fd--) close(fd);
  for (int i = 0; i < FILES; i++) {
    char name[2] = {'a' + i, 0};
    fds[i] = open(name, O_RDWR | O_CREAT, 0600);
    if (pwrite(fds[i], payload, sizeof payload, 0) != sizeof payload) _exit(2);
  }
  burn(400);
  for (int i = 0; i < FILES; i++)
    if (lseek(fds[i], 0, SEEK_CUR) != 0) _exit(3);  // Someone else read, wrote or closed it.
  exit(0);
}

// Removes the data files and returns how many no longer held exactly the payload.
static int count_damaged(const char* dir) {
  int damaged = 0;
  for (int i = 0; i < FILES; i++) {
    char path[64], data[2 * sizeof payload];
    snprintf(path, sizeof path, "%s/%c", dir, 'a' + i);
    int fd = open(path, O_RDONLY);
    damaged += read(fd, data, sizeof data) != sizeof payload || memcmp(data, payload, sizeof payload) != 0;
    close(fd);
    unlink(path);
  }
  rmdir(dir);
  return damaged;
}

int main(int argc, char** argv) {
  if (argc == 2 && strcmp(argv[0], "server") == 0) serve(argv[1]);
  char dir[] = "/tmp/close_all_fds.XXXXXX";
  CHECK(mkdtemp(dir), "mkdtemp: %s", strerror(errno));
  pid_t pid = fork();
  if (pid == 0) {
    execl("/proc/self/exe", "server", dir, (char*)NULL);
    _exit(127);
  }
  int status;
  CHECK(pid > 0 && waitpid(pid, &status, 0) == pid, "fork or waitpid: %s", strerror(errno));
  int damaged = count_damaged(dir);
  CHECK(damaged == 0, "%d data files were changed (wait status %#x)", damaged, status);
  CHECK(status == 0, "the server ended with wait status %#x", status);
  puts("ok close_all_fds");
  return 0;
}
