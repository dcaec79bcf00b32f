// The flags can only be set afterwards. That is soon enough, as no other thread starts a program.

#include "posix/channels.hpp"

#include <fcntl.h>
#include <sys/socket.h>

namespace nfr::os {
namespace {

int with_flags(int descriptor, int status_flags) {
  if (descriptor < 0) return descriptor;
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | status_flags);
  return descriptor;
}

}  // namespace

bool open_pipe(int (&ends)[2]) {
  if (pipe(ends) != 0) return false;
  for (const int end : ends) with_flags(end, O_NONBLOCK);
  return true;
}

Descriptor open_local_socket() { return Descriptor(with_flags(socket(AF_UNIX, SOCK_STREAM, 0), O_NONBLOCK)); }

Descriptor accept_connection(int listener) {
  return Descriptor(with_flags(accept(listener, nullptr, nullptr), O_NONBLOCK));
}

bool open_socket_pair(int (&ends)[2]) {
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return false;
  for (const int end : ends) with_flags(end, 0);
  return true;
}

}  // namespace nfr::os
