#pragma once

// Finds symbols in the loaded modules. dlsym will not do with glibc: before 2.34 a program may lack it, and
// not every release gives the version of a function that a program links to.

#include <link.h>

#include "runtime/cpu/cpu_abi.hpp"

namespace nfr::agent_port {

// The address that a dynamic entry with this tag holds, or 0.
Address dynamic_address(const link_map& module, long tag);

// Superseded: the one that is kept for old programs, if there are two.
enum class SymbolVersion { kCurrent, kSuperseded };
// Null if the module does not define it.
void* find_symbol(const link_map& module, const char* name, SymbolVersion version);

}  // namespace nfr::agent_port
