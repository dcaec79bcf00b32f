#include "jfr/service/modes/record_summary.hpp"

#include <fmt/format.h>

#include "jfr/recorder/counter_options.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {

std::string view_worth_seeing(const Settings& settings) {
  for (const CounterOption& counter : kCounterOptions) {
    if (settings[counter.event].enabled) return fmt::format("hot-methods -e {}", counter.name);
  }
  if (settings[TypeId::kObjectAllocationSample].enabled) return "leaks";
  if (settings[TypeId::kJavaMonitorEnter].enabled) return "locks";
  if (settings.needs_hooks()) return "io";
  return settings.wall_period() != 0 ? "hot-methods --wall" : "hot-methods";
}

std::string summary_line(const RecordOutcome& outcome) {
  const RecordingTotals& totals = outcome.totals;
  std::string line = fmt::format("wrote {}: {} ({} of CPU), {} lost", printable(outcome.path),
                                 count_of(totals.samples, "sample"), format_duration(totals.sampled_cpu),
                                 format_count(totals.lost.samples));
  if (totals.application_events > 0 || totals.lost.events > 0)
    line += fmt::format(", {}, {} lost", count_of(totals.application_events, "event"),
                        format_count(totals.lost.events));
  if (totals.lost.bytes > 0) line += fmt::format(" ({} dropped)", format_size(totals.lost.bytes));
  if (totals.truncated > 0) line += fmt::format(", {} truncated", format_count(totals.truncated));
  // Less than this is the rounding of the last interval.
  const Nanos all_cpu = totals.sampled_cpu + totals.unsampled_cpu;
  const auto with_share = [&](Nanos cpu) {
    return fmt::format("{} of CPU ({}%)", format_duration(cpu),
                       (100 * (cpu / kMicrosecond) + all_cpu / kMicrosecond / 2) / (all_cpu / kMicrosecond));
  };
  if (totals.stackless_cpu > 0)
    line += fmt::format(", {} as [system time] without stacks", with_share(totals.stackless_cpu));
  if (totals.unsampled_cpu > std::max(2 * outcome.interval, all_cpu / 100)) {
    line += fmt::format(", {} unsampled", with_share(totals.unsampled_cpu));
    if (outcome.source == SourceKind::kProc) {
      line += " (this source takes no CPU samples)";
    } else if (!totals.unsampled_programs.empty()) {
      line += fmt::format(" [{}]", list_unsampled(totals.unsampled_programs, 3));
    }
  }
  if (totals.crashes > 0)
    line += fmt::format(", {} crashed (see nfr report)", count_of(totals.crashes, "process"));
  if (outcome.still_running > 0)
    line += fmt::format(", {} left running", count_of(outcome.still_running, "process"));
  line += fmt::format(", source {}", name_of(outcome.source));
  for (const SourceKind cover : totals.covering_sources) line += fmt::format(" and {}", name_of(cover));
  return line +
         fmt::format(". View it: nfr view {} {}", outcome.view, printable(shell_quote({&outcome.path, 1})));
}

}  // namespace nfr::jfr
