#include <unistd.h>

#include "posix/control_socket.hpp"

namespace nfr::os {

std::optional<uid_t> peer_user(int connection) {
  uid_t user = 0;
  gid_t group = 0;
  return getpeereid(connection, &user, &group) == 0 ? std::optional(user) : std::nullopt;
}

}  // namespace nfr::os
