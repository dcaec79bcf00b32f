// Finds what a descriptor leads to. It calls the kernel directly, since older C libraries have no fstat to
// link to.

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <cstring>

#include "posix/agent/libc.hpp"
#include "posix/agent/system.hpp"
#include "runtime/agent/hook_port.hpp"

namespace nfr::agent_port {
namespace {

void name_file(int descriptor, char (&name)[kIoNameSize]) {
  constexpr char kDirectory[] = "/proc/thread-self/fd/";
  char link[sizeof kDirectory + 10] = {};
  char* start = link + sizeof link - 1;
  for (int rest = descriptor; rest > 0 || *start == '\0'; rest /= 10)
    *--start = static_cast<char>('0' + rest % 10);
  start -= sizeof kDirectory - 1;
  std::memcpy(start, kDirectory, sizeof kDirectory - 1);
  libc().syscall(SYS_readlinkat, AT_FDCWD, start, name, sizeof name - 1);
}

int name_peer(int descriptor, char (&name)[kIoNameSize]) {
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
    sockaddr_un local;
  } peer;
  std::memset(&peer, 0, sizeof peer);
  socklen_t size = sizeof peer;
  if (libc().syscall(SYS_getpeername, descriptor, &peer, &size) != 0) return 0;
  if (peer.any.sa_family == AF_UNIX) {
    // A client has no name as a rule, so the server's end is named by its own.
    const bool is_unnamed = size <= sizeof(sa_family_t);
    size = sizeof peer;
    if (is_unnamed) libc().syscall(SYS_getsockname, descriptor, &peer, &size);
    std::memcpy(name, peer.local.sun_path, sizeof peer.local.sun_path);
    if (name[0] == '\0' && name[1] != '\0') name[0] = '@';
    return 0;
  }
  const bool is_v4 = peer.any.sa_family == AF_INET;
  const void* address = is_v4 ? static_cast<const void*>(&peer.v4.sin_addr) : &peer.v6.sin6_addr;
  return inet_ntop(peer.any.sa_family, address, name, sizeof name) != nullptr
             ? ntohs(is_v4 ? peer.v4.sin_port : peer.v6.sin6_port)
             : 0;
}

}  // namespace

DescriptorKind kind_of_descriptor(int descriptor) {
  const ErrnoKeeper errno_keeper;
  struct stat status {};
  if (!may_make(Calls::kDescriptors) || libc().syscall(SYS_fstat, descriptor, &status) != 0)
    return DescriptorKind::kOther;
  if (S_ISSOCK(status.st_mode)) return DescriptorKind::kSocket;
  return S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) || S_ISDIR(status.st_mode)
             ? DescriptorKind::kFile
             : DescriptorKind::kOther;
}

int name_descriptor(int descriptor, DescriptorKind kind, char (&name)[kIoNameSize]) {
  if (!may_make(Calls::kNames)) return 0;
  if (kind == DescriptorKind::kSocket) return name_peer(descriptor, name);
  name_file(descriptor, name);
  return 0;
}

}  // namespace nfr::agent_port
