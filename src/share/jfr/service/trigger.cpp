#include "jfr/service/trigger.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace nfr::jfr {

Nanos Trigger::next_check() const {
  if (dumps_ >= options_.most_files) return kForever;
  constexpr Nanos kMinPause = 250 * kMillisecond;
  if (!options_.event.empty()) return last_.time + kMinPause;
  return last_.time + std::clamp(options_.for_at_least / 2, kMinPause, kSecond);
}

std::optional<std::string> Trigger::check(const ResourceReading& reading) {
  const ResourceReading before = std::exchange(last_, reading);
  const double cpu = static_cast<double>(reading.cpu_used - before.cpu_used) /
                     static_cast<double>(reading.time - before.time);
  const auto has_lasted = [&](std::optional<Nanos>& since, bool above, Nanos from) {
    since = above ? std::optional(since.value_or(from)) : std::nullopt;
    return since && reading.time - *since >= options_.for_at_least;
  };
  // The CPU figure is of the whole period, and the memory of this moment.
  const bool by_cpu =
      has_lasted(cpu_above_since_, options_.cpu_above > 0 && cpu > options_.cpu_above, before.time);
  const bool by_memory =
      has_lasted(resident_above_since_,
                 options_.resident_above > 0 && reading.resident > options_.resident_above, reading.time);
  const bool by_event = reading.event && reading.event->second >= options_.event_slower_than;
  if ((!by_cpu && !by_memory && !by_event) || reading.time < quiet_until_ || dumps_ >= options_.most_files)
    return std::nullopt;

  quiet_until_ = reading.time + options_.cool_down;
  dumps_++;
  if (by_event)
    return fmt::format("{} took {}", reading.event->first, format_duration(reading.event->second));
  const std::string lasting = exact_duration(options_.for_at_least);
  if (by_cpu)
    return fmt::format("CPU at {:.0f}%, above {:g}% for {}", 100 * cpu, 100 * options_.cpu_above, lasting);
  return fmt::format("Resident memory at {}, above {} for {}", format_size(reading.resident),
                     format_size(options_.resident_above), lasting);
}

}  // namespace nfr::jfr
