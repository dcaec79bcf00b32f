// dlsym takes the loader's lock, and POSIX has no other way to a symbol. So interpreters get native stacks
// only.

#include "runtime/agent/agent_port.hpp"

namespace nfr::agent_port {

Address find_export(ModuleHandle, const char*) { return 0; }

}  // namespace nfr::agent_port
