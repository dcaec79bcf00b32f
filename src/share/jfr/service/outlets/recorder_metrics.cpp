#include "jfr/service/outlets/recorder_metrics.hpp"

#include <fmt/format.h>

#include "runtime/host/background.hpp"
#include "runtime/process/inspection.hpp"

namespace nfr::jfr {

std::vector<Metric> recorder_metrics(const FlightRecorder& recorder, const std::list<Recording>& recordings) {
  const auto seconds = [](Nanos time) { return static_cast<double>(time) / kSecond; };
  const auto number = [](uint64_t count) { return static_cast<double>(count); };
  const RecordingTotals totals = recorder.totals();
  const ProcessId self = os::own_process_id();
  std::vector<Metric> metrics{
      {"nfr_build_info", "The recorder's version and source.", 1,
       fmt::format(R"(version="{}",source="{}")", NFR_VERSION, name_of(recorder.source_kind()))},
      {"nfr_samples_total", "CPU samples taken.", number(totals.samples)},
      {"nfr_truncated_samples_total", "Samples whose stack is cut short.", number(totals.truncated)},
      {"nfr_lost_samples_total", "Samples that were dropped.", number(totals.lost.samples)},
      {"nfr_lost_events_total", "Application events that were dropped.", number(totals.lost.events)},
      {"nfr_lost_bytes_total", "Recorded data that was dropped.", number(totals.lost.bytes)},
      {"nfr_sampled_cpu_seconds_total", "CPU time that the samples stand for.", seconds(totals.sampled_cpu)},
      {"nfr_unsampled_cpu_seconds", "CPU time without samples, up to the last chunk's end.",
       seconds(std::max<Nanos>(totals.unsampled_cpu, 0))},
      {"process_cpu_seconds_total", "The recorder's own CPU time.", seconds(os::cpu_clock(self).value_or(0))},
      {"process_resident_memory_bytes", "The recorder's own memory.",
       number(os::resident_set(self).value_or({}).size)}};
  for (const Recording& recording : recordings) {
    const std::string label = fmt::format(R"(recording="{}")", recording.id);
    const Chunks& chunks = recording.chunks;
    metrics.push_back({"nfr_history_bytes", "The size of the finished chunks that are kept.",
                       number(recording.size()), label});
    metrics.push_back({"nfr_history_seconds", "The time that those chunks cover.",
                       chunks.empty() ? 0 : seconds(chunks.back()->end() - chunks.front()->start()), label});
  }
  return metrics;
}

}  // namespace nfr::jfr
