// For a system that holds a caller to the mode of a socket's file, which POSIX allows but does not demand.

#include <unistd.h>

#include "posix/control_socket.hpp"

namespace nfr::os {

// Only this user and root can have connected, and the two are treated alike.
std::optional<uid_t> peer_user(int) { return geteuid(); }

}  // namespace nfr::os
