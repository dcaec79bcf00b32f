// Types that are USDT probes too.

#include <cerrno>
#include <cstring>

#include "agent/event_state.hpp"
#include "utilities/event_names.hpp"

namespace nfr::agent {

void fire_probe(const EventType& type, const nfr_value* values) {
  constexpr size_t kTextRoom = 128;
  if (__atomic_load_n(__atomic_load_n(&type.traced, __ATOMIC_RELAXED), __ATOMIC_RELAXED) == 0) return;
  int64_t arguments[agent_port::kMaxProbeArguments] = {};
  // A tracer needs a NUL at the end.
  char texts[agent_port::kMaxProbeArguments][kTextRoom];
  for (size_t at = 0; at < std::min<size_t>(type.field_count, std::size(arguments)); at++) {
    const nfr_value& value = values[at];
    if (type.forms[at] != NFR_STRING) {
      // Tracers have no floating point.
      arguments[at] = static_cast<int64_t>(word_of(value, NFR_INT64));
      continue;
    }
    const size_t length = value.kind == NFR_STRING && value.as.text != nullptr
                              ? std::min<size_t>(value.length, kTextRoom - 1)
                              : 0;
    if (length > 0) std::memcpy(texts[at], value.as.text, length);
    texts[at][length] = '\0';
    arguments[at] = static_cast<int64_t>(reinterpret_cast<Address>(texts[at]));
  }
  type.fire_probe.load(std::memory_order_acquire)(arguments);
}

}  // namespace nfr::agent

NFR_API int nfr_add_usdt(nfr_event_type* public_type) {
  using namespace nfr;
  using namespace nfr::agent;
  if (public_type == nullptr) return NFR_FAILED;
  auto& type = static_cast<EventType&>(*public_type);
  const EventGuard guard(agent_port::EventLock::kTypes);
  if (type.fire_probe != nullptr) return NFR_OK;

  const std::string_view name = type.name;
  const size_t last_part = name.rfind('.') + 1;
  char room[kEventNameRoom];
  const std::string_view provider =
      last_part == 0 ? "nfr" : map_event_name({type.name, last_part - 1}, NameOf::kField, room);
  agent_port::Probe probe{};
  const int saved_errno = errno;
  const int error =
      agent_port::make_probe(provider, type.name + last_part,
                             std::min<size_t>(type.field_count, agent_port::kMaxProbeArguments), probe);
  if (error != 0)
    set_error(error < 0 ? "USDT probes are not implemented on this platform" : std::strerror(error));
  errno = saved_errno;
  if (error != 0) return error < 0 ? NFR_FUNCTIONALITY_NOT_IMPLEMENTED : NFR_FAILED;
  type.fire_probe = probe.fire;
  __atomic_store_n(&type.traced, probe.semaphore, __ATOMIC_RELEASE);
  return NFR_OK;
}
