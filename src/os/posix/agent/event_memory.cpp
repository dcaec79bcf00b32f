// POSIX gives a recorder no way to find a process's memory, so there is none for events. The recorder reports
// a program that has some.

#include "posix/agent/system.hpp"
#include "runtime/agent/event_port.hpp"

namespace nfr::agent_port {

void* make_event_memory(size_t) {
  prepare_for_events();
  return nullptr;
}

bool has_steady_cycle_counter() { return false; }

void find_own_stack(Address& low, Address& high) { low = high = 0; }

}  // namespace nfr::agent_port
