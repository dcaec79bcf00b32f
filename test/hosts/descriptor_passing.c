// After many short children, the program passes a descriptor. The kernel refuses that while its user has more
// descriptors in flight than the program may open. With an argument, it stops its parent meanwhile.

#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "host.h"

enum { kMaxOpen = 256 };

static int pass_descriptor(int socket, int descriptor) {
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
  struct iovec data = {"x", 1};
  const struct msghdr message = {
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  struct cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = (struct cmsghdr){
      .cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  return sendmsg(socket, &message, 0) < 0 ? errno : 0;
}

int main(int argc, char** argv) {
  (void)argv;
  burn(30);
  int pair[2];
  socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){kMaxOpen, kMaxOpen});
  if (argc > 1) kill(getppid(), SIGSTOP);
  for (int i = 0; i < kMaxOpen + 20; i++) {
    const pid_t child = fork();
    if (child == 0) _exit(0);
    reap(child, "a child");
  }
  const int error = pass_descriptor(pair[0], STDIN_FILENO);
  if (argc > 1) kill(getppid(), SIGCONT);
  CHECK(error == 0, "sendmsg: %s", strerror(error));
  puts("ok " HOST_NAME);
}
