#include "runtime/agent/event_port.hpp"

namespace nfr::agent_port {

int make_probe(std::string_view, std::string_view, size_t, Probe&) { return -1; }

}  // namespace nfr::agent_port
