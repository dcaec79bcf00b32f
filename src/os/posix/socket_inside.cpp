#include "posix/control_socket.hpp"

namespace nfr::os {

std::string socket_path_inside(ProcessId) { return ""; }

}  // namespace nfr::os
