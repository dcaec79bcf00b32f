#pragma once

// What the program knows of its own events. None of it is in the memory that it shares.

#include <utility>

#include "agent/public_api.hpp"
#include "runtime/agent/event_port.hpp"
#include "transport/event_memory.hpp"

namespace nfr::agent {

struct EventType : nfr_event_type {
  // Null if there is no shared memory, or no room in it.
  EventSwitch* shared;
  uint16_t index;
  uint16_t field_count;
  bool is_instant;
  // For each field, NFR_INT64, NFR_DOUBLE or NFR_STRING.
  const uint8_t* forms;
  const char* name;
  // As it is in the shared memory.
  std::string_view definition;
  EventType* next;

  std::atomic<void (*)(const int64_t*)> fire_probe;

  // Guarded by EventLock::kCallbacks.
  nfr_callback callback;
  void* argument;
  Nanos period;
  Nanos last_call;
  EventType* next_periodic;
  bool is_listed;
};

// Set once, before the first type exists.
extern EventMemory* g_events;
extern bool g_uses_cycle_counter;

// For nfr_error().
void set_error(const char* cause);

class EventGuard {
 public:
  explicit EventGuard(agent_port::EventLock which) : which_(which) { agent_port::lock(which); }
  EventGuard(const EventGuard&) = delete;
  ~EventGuard() { agent_port::unlock(which_); }

 private:
  agent_port::EventLock which_;
};

// Gives a tracer the first of the values.
void fire_probe(const EventType& type, const nfr_value* values);

// The word that stands for a value in a field of that form, which is not NFR_STRING.
inline uint64_t word_of(const nfr_value& value, uint8_t form) {
  if (value.kind == form) [[likely]]
    return static_cast<uint64_t>(value.as.integer);
  // JFR's readers show NaN and the least integer as missing.
  if (form == NFR_DOUBLE)
    return __builtin_bit_cast(
        uint64_t, value.kind == NFR_INT64 ? static_cast<double>(value.as.integer) : __builtin_nan(""));
  const bool fits = value.kind == NFR_DOUBLE && value.as.real > -0x1p63 && value.as.real < 0x1p63;
  return static_cast<uint64_t>(fits ? static_cast<int64_t>(value.as.real) : INT64_MIN);
}

}  // namespace nfr::agent
