// Periodic events. The agent has no thread, and only the program knows where its callbacks can safely run.

#include "agent/event_state.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::agent {
namespace {

constexpr Nanos kMinCallbackPeriod = kMillisecond;
// So that a type which is turned on is soon noticed.
constexpr Nanos kMaxPollPause = kSecond;

// Guarded by EventLock::kCallbacks. A type stays in the list.
constinit EventType* g_periodic = nullptr;

Nanos run_due_callbacks() {
  Nanos next = os::monotonic_time() + kMaxPollPause;
  for (EventType* type = g_periodic; type != nullptr; type = type->next_periodic) {
    if (type->callback == nullptr || !nfr_enabled(type)) continue;
    const Nanos setting = type->shared != nullptr ? type->shared->period.load(std::memory_order_relaxed) : 0;
    const Nanos period = std::clamp(setting > 0 ? setting : type->period, kMinCallbackPeriod, 1000 * kDay);
    if (const Nanos now = os::monotonic_time(); type->last_call == 0 || now - type->last_call >= period) {
      type->last_call = now;
      type->callback(type, type->argument);
    }
    next = std::min(next, type->last_call + period);
  }
  return std::max<Nanos>(next - os::monotonic_time(), 0);
}

}  // namespace
}  // namespace nfr::agent

NFR_API void nfr_set_periodic(nfr_event_type* public_type, int64_t period, nfr_callback callback,
                              void* argument) {
  using namespace nfr::agent;
  if (public_type == nullptr) return;
  if (callback != nullptr) nfr::agent_port::keep_loaded(reinterpret_cast<const void*>(callback));
  auto& type = static_cast<EventType&>(*public_type);
  const EventGuard guard(nfr::agent_port::EventLock::kCallbacks);
  type.callback = callback;
  type.argument = argument;
  type.period = period;
  if (!std::exchange(type.is_listed, true)) type.next_periodic = std::exchange(g_periodic, &type);
}

NFR_API int64_t nfr_poll() {
  using namespace nfr::agent;
  // Another thread is at it.
  if (!nfr::agent_port::try_lock(nfr::agent_port::EventLock::kCallbacks)) return kMinCallbackPeriod;
  const nfr::Nanos pause = run_due_callbacks();
  nfr::agent_port::unlock(nfr::agent_port::EventLock::kCallbacks);
  return pause;
}
