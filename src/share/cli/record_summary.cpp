#include "cli/record_summary.hpp"

#include <fmt/core.h>

#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {

std::string summary_line(const RecordOutcome& outcome) {
  const jfr::SamplingTotals& totals = outcome.totals;
  std::string line = fmt::format("wrote {}: {} ({} of CPU), {} lost", printable(outcome.path),
                                 count_of(totals.samples, "sample"), format_duration(totals.sampled_cpu),
                                 format_count(totals.lost.samples));
  if (totals.lost.bytes > 0) line += fmt::format(" ({} dropped)", format_size(totals.lost.bytes));
  if (totals.truncated > 0) line += fmt::format(", {} truncated", format_count(totals.truncated));
  // Less than this is the rounding of the last interval.
  const Nanos all_cpu = totals.sampled_cpu + totals.unsampled_cpu;
  if (totals.unsampled_cpu > std::max(2 * outcome.interval, all_cpu / 100)) {
    line += fmt::format(
        ", {} of CPU ({}%) unsampled{}", format_duration(totals.unsampled_cpu),
        (100 * (totals.unsampled_cpu / kMicrosecond) + all_cpu / kMicrosecond / 2) / (all_cpu / kMicrosecond),
        totals.unsampled_cpu > all_cpu / 2 ? " (in static, setuid or very short-lived programs or threads)"
                                           : "");
  }
  if (outcome.still_running > 0)
    line += fmt::format(", {} left running", count_of(outcome.still_running, "process"));
  return line + fmt::format(", source {}. View it: nfr view hot-methods {}", outcome.source,
                            printable(shell_quote({&outcome.path, 1})));
}

}  // namespace nfr::cli
