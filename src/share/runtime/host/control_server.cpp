#include "runtime/host/control_server.hpp"

#include "runtime/host/control_channel.hpp"

namespace nfr::os {

Result<std::unique_ptr<ControlServer>> make_control_server() { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
