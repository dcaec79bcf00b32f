#include "jfr/process/source_changes.hpp"

#include <algorithm>

#include "runtime/machine/clock.hpp"
#include "utilities/log.hpp"

namespace nfr::jfr {

void SourceChanges::write(RecordedProcess& process, SourceKind source, std::string reason) {
  log_debug("process {} is now sampled by the {} source: {}", process.id, name_of(source), reason);
  if (process.cover && std::ranges::count(covering_, source) == 0) covering_.push_back(source);
  process.source_reason = std::move(reason);
  write_event(process, os::monotonic_time());
}

void SourceChanges::on_chunk_begin(Nanos now) {
  for (const auto& [id, process] : processes_.all()) {
    if (!process.source_reason.empty()) write_event(process, now);
  }
}

void SourceChanges::write_event(const RecordedProcess& process, Nanos time) {
  writer_.write(
      time, events::SourceChange{process.id, process.program.name,
                                 name_of(process.cover.value_or(SourceKind::kAgent)), process.source_reason});
}

std::string on_tick_because(std::string_view cause) {
  return "its samples fall on the kernel's tick, so work that is paced by the clock may be misread (" +
         std::string(cause) + ")";
}

}  // namespace nfr::jfr
