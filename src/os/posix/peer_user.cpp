#include "posix/control_socket.hpp"

namespace nfr::os {

// POSIX has no way to tell, so every caller is refused until the port has one.
std::optional<uid_t> peer_user(int) { return std::nullopt; }

}  // namespace nfr::os
