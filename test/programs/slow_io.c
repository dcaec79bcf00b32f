// Writes, syncs and reads the file that it is given, and waits on a pipe and on a socket.

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "spin.h"

static char buffer[4096];

static void check(ssize_t result) {
  if (result < 0) abort();
}

FRAME static void save_journal(int file) {
  check(write(file, buffer, 1000));
  check(pwrite(file, buffer, 2000, 1000));
  const struct iovec parts[] = {{buffer, 100}, {buffer, 200}};
  check(writev(file, parts, 2));
  check(fsync(file));
  check(fdatasync(file));
}

FRAME static void load_journal(int file) {
  check(pread(file, buffer, sizeof buffer, 0));
  check(pread(file, buffer, sizeof buffer, 3000));
}

// The answer comes late.
FRAME static void await_answer(int reading, int writing) {
  if (fork() == 0) {
    usleep(100000);
    _exit(write(writing, buffer, 7) != 7);
  }
  check(read(reading, buffer, sizeof buffer));
}

int main(int argc, char** argv) {
  const int file = open(argv[argc - 1], O_RDWR | O_CREAT, 0600);
  save_journal(file);
  load_journal(file);

  int ends[2];
  check(pipe(ends));
  await_answer(ends[0], ends[1]);

  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  check(bind(server, (struct sockaddr*)&address, size));
  check(listen(server, 1));
  check(getsockname(server, (struct sockaddr*)&address, &size));
  check(connect(client, (struct sockaddr*)&address, size));
  await_answer(client, accept(server, NULL, NULL));
  printf("%d\n", ntohs(address.sin_port));
  return 0;
}
