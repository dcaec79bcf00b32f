#include "posix/control_socket.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>

#include "posix/channels.hpp"

namespace nfr::os {
namespace {

template <typename Use>
Descriptor with_socket(const std::string& path, Use use) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor handle = open_local_socket();
  if (handle && use(handle.get(), reinterpret_cast<const sockaddr*>(&address), socklen_t{sizeof address}))
    return handle;
  const int error = errno;
  handle = Descriptor();
  errno = error;
  return handle;
}

}  // namespace

std::string socket_path(std::string_view prefix, ProcessId process) {
  return std::string(kSocketDirectory) + '/' + std::string(prefix) + std::to_string(process);
}

Descriptor connect_to(const std::string& path) {
  return with_socket(path, [](int handle, const sockaddr* address, socklen_t size) {
    return connect(handle, address, size) == 0;
  });
}

Descriptor listen_at(const std::string& path) {
  return with_socket(path, [](int handle, const sockaddr* address, socklen_t size) {
    // jcmd refuses a socket that anyone else may use.
    const mode_t mask = umask(0177);
    const bool bound = bind(handle, address, size) == 0;
    umask(mask);
    return bound && listen(handle, SOMAXCONN) == 0;
  });
}

}  // namespace nfr::os
