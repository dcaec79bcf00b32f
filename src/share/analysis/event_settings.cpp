#include "analysis/event_settings.hpp"

#include "analysis/stack_decoder.hpp"
#include "jfr/consumer/datum.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::analysis {

EventSettings::EventSettings(const consumer::Chunk& chunk) : chunk_(chunk) {
  constexpr size_t kMaxLength = 64;
  const consumer::Type* wanted = chunk.metadata().find("jdk.ActiveSetting");
  if (wanted == nullptr) return;
  chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
    if (&type != wanted) return;
    const consumer::Datum event(chunk, type, body);
    values_[{event["id"].integer(), event["name"].text(kMaxLength)}] = event["value"].text(kMaxLength);
  });
}

std::string_view EventSettings::value(std::string_view event, std::string_view setting) const {
  const consumer::Type* type = chunk_.metadata().find(event);
  const auto found = type != nullptr ? values_.find({type->id, std::string(setting)}) : values_.end();
  return found != values_.end() ? std::string_view(found->second) : "";
}

bool EventSettings::is_enabled(std::string_view events) const {
  return std::ranges::any_of(split(events, "|,"),
                             [&](std::string_view event) { return value(event, "enabled") == "true"; });
}

Nanos EventSettings::threshold(std::string_view event) const {
  return parse_duration(value(event, "threshold")).value_or(0);
}

Nanos EventSettings::sampled_wait() const {
  return is_own_recording(chunk_) ? threshold("jdk.JavaMonitorEnter") : -1;
}

}  // namespace nfr::analysis
