#include "runtime/host/control_client.hpp"

#include "runtime/host/control_channel.hpp"

namespace nfr::os {

Result<ControlReply> send_command(ProcessId, const std::string&, Nanos, Side) {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}

bool has_recorder(ProcessId, Side) { return false; }
std::vector<ProcessId> published_processes() { return {}; }

}  // namespace nfr::os
