#pragma once

#include <optional>

#include "jfr/recorder/recording.hpp"

namespace nfr::jfr {

struct ResourceReading {
  Nanos time = 0;
  // A running total.
  Nanos cpu_used = 0;
  uint64_t resident = 0;
  // The longest of the events that the trigger is about, since the last reading.
  std::optional<std::pair<std::string, Nanos>> event;
};

// Decides when a recording dumps itself.
class Trigger {
 public:
  Trigger(TriggerOptions options, ResourceReading first)
      : options_(std::move(options)), last_(std::move(first)) {}

  Nanos next_check() const;
  // The reason for a dump, when one is due.
  std::optional<std::string> check(const ResourceReading& reading);

 private:
  TriggerOptions options_;
  ResourceReading last_;
  std::optional<Nanos> cpu_above_since_;
  std::optional<Nanos> resident_above_since_;
  Nanos quiet_until_ = 0;
  uint64_t dumps_ = 0;
};

}  // namespace nfr::jfr
