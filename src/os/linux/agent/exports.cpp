#include "linux/agent/symbol_lookup.hpp"
#include "runtime/agent/agent_port.hpp"

namespace nfr::agent_port {

Address find_export(ModuleHandle module, const char* name) {
  return reinterpret_cast<Address>(
      find_symbol(*static_cast<const link_map*>(module), name, SymbolVersion::kCurrent));
}

}  // namespace nfr::agent_port
