#include "runtime/agent/event_memory_finder.hpp"

namespace nfr::os {

std::optional<EventMemoryPlace> find_event_memory(ProcessId, size_t) { return std::nullopt; }

Result<std::unique_ptr<SharedEventMemory>> open_event_memory(ProcessId, const EventMemoryPlace&) {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}

}  // namespace nfr::os
