// Threads alternate short bursts of work with poll, epoll_wait, select, nanosleep and a timed recv.
// The program handles no signals, so none of these calls may end early or fail with EINTR.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>

#include "host.h"

enum { KINDS = 5, ROUNDS = 50, WAIT_MS = 8 };
static const char* const names[KINDS] = {"poll", "epoll_wait", "select", "nanosleep", "recv"};
static int epoll_fd, sockets[2], interrupted[KINDS];

static int block(long kind) {
  struct epoll_event event;
  char byte;
  switch (kind) {
    case 0: return poll(NULL, 0, WAIT_MS);
    case 1: return epoll_wait(epoll_fd, &event, 1, WAIT_MS);
    case 2: return select(0, NULL, NULL, NULL, &(struct timeval){0, WAIT_MS * 1000});
    case 3: return nanosleep(&(struct timespec){0, WAIT_MS * 1000000}, NULL);
    default: return recv(sockets[0], &byte, 1, 0);
  }
}

static long wall_us(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000 + t.tv_nsec / 1000;
}

static void* work(void* arg) {
  for (int i = 0; i < ROUNDS; i++) {
    burn(2);
    long begin = wall_us();
    int failed = block((long)arg) < 0 && errno == EINTR;
    interrupted[(long)arg] += failed || wall_us() - begin < WAIT_MS * 1000 / 4;
  }
  return NULL;
}

int main(void) {
  pthread_t threads[KINDS];
  struct timeval timeout = {0, WAIT_MS * 1000};
  epoll_fd = epoll_create1(0);
  CHECK(epoll_fd >= 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0, "%s", strerror(errno));
  setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  for (long i = 0; i < KINDS; i++) threads[i] = start(work, (void*)i);
  for (int i = 0; i < 10 * ROUNDS; i++)
    CHECK(poll(NULL, 0, 1) == 0, "poll in the main thread: %s", strerror(errno));
  for (int i = 0; i < KINDS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < KINDS; i++)
    CHECK(interrupted[i] == 0, "%s was cut short %d times of %d", names[i], interrupted[i], ROUNDS);
  puts("ok blocking_calls");
  return 0;
}
