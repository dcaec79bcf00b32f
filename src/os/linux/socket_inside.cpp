#include "linux/procfs.hpp"
#include "posix/control_socket.hpp"
#include "runtime/process/access.hpp"

namespace nfr::os {

std::string socket_path_inside(ProcessId process) {
  if (shares_socket_names(process)) return "";
  return proc_path(process, "root") + socket_path(kNfrSocketPrefix, innermost_id(process));
}

}  // namespace nfr::os
