#include <sys/socket.h>

#include "posix/control_socket.hpp"

namespace nfr::os {

std::optional<uid_t> peer_user(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? std::optional(peer.uid)
                                                                            : std::nullopt;
}

}  // namespace nfr::os
