// For a system with one loader and one C library. The program's file is not read, since closing it would
// release the caller's locks on it.

#include "posix/agent/system.hpp"

namespace nfr::agent_port {

ProgramFit fit_of(const Program&) { return ProgramFit::kTakesAgent; }

}  // namespace nfr::agent_port
