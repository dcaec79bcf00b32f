// Enters, thousands of times, those calls that the kernel does not restart after a stop. The program handles
// no signals, so none of them may fail with EINTR.
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "host.h"

enum { ROUNDS = 4000 };
static int sockets[2];

static void* answer(void* unused) {
  char byte;
  for (int i = 0; i < ROUNDS; i++) {
    CHECK(recv(sockets[1], &byte, 1, 0) == 1, "recv: %s", strerror(errno));
    CHECK(send(sockets[1], &byte, 1, 0) == 1, "send: %s", strerror(errno));
  }
  return unused;
}

int main(void) {
  const struct timeval patience = {60, 0};
  const int epoll_fd = epoll_create1(0);
  struct epoll_event event = {.events = EPOLLIN};
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0, "%s", strerror(errno));
  CHECK(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, sockets[0], &event) == 0, "%s", strerror(errno));
  for (int i = 0; i < 2; i++) setsockopt(sockets[i], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  sigset_t never;
  sigemptyset(&never);
  sigaddset(&never, SIGUSR2);
  const pthread_t thread = start(answer, NULL);
  char byte = 0;
  for (int i = 0; i < ROUNDS; i++) {
    CHECK(send(sockets[0], &byte, 1, 0) == 1, "send: %s", strerror(errno));
    CHECK(epoll_wait(epoll_fd, &event, 1, 60000) == 1, "epoll_wait: %s", strerror(errno));
    CHECK(recv(sockets[0], &byte, 1, 0) == 1, "recv: %s", strerror(errno));
    CHECK(sigtimedwait(&never, NULL, &(struct timespec){0, 1000}) < 0 && errno == EAGAIN, "sigtimedwait: %s",
          strerror(errno));
    if (i % 100 == 0) burn(1);
  }
  pthread_join(thread, NULL);
  puts("ok busy_polling");
  return 0;
}
