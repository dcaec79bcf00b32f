#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/ids.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

// What agent_port::make_event_memory has given a program. It can write anything to it, but not shrink it.
class SharedEventMemory {
 public:
  virtual ~SharedEventMemory() = default;
  virtual void* start() = 0;
  // Whether no program is known to have it any more.
  virtual bool is_abandoned() const = 0;
};

struct EventMemoryPlace {
  // Equal for all the processes that share it.
  std::pair<uint64_t, uint64_t> identity;
  Address start = 0;
  Address end = 0;
};

// Empty if the process has none of that size.
std::optional<EventMemoryPlace> find_event_memory(ProcessId process, size_t size);
Result<std::unique_ptr<SharedEventMemory>> open_event_memory(ProcessId process,
                                                             const EventMemoryPlace& place);

}  // namespace nfr::os
