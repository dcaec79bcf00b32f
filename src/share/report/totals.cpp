#include "report/totals.hpp"

#include <fmt/format.h>

#include "report/coverage_text.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

constexpr double kNotableShare = 0.01;

double all_cpu(const analysis::Profile& profile) {
  return static_cast<double>(profile.sampled_time) + static_cast<double>(profile.filtered_time) +
         static_cast<double>(profile.losses.unsampled_cpu);
}

std::string describe_dropped(const analysis::Profile& profile) {
  const analysis::Losses& losses = profile.losses;
  std::string text = "Lost: ";
  if (losses.lost_samples > 0) {
    const auto lost = static_cast<double>(losses.lost_samples);
    text += count_of(losses.lost_samples, "sample");
    if (profile.measure().counts_samples())
      text += fmt::format(
          ", {} of all taken",
          format_share(lost, lost + static_cast<double>(profile.samples + profile.filtered_samples)));
    if (losses.lost_bytes > 0 || losses.lost_events > 0) text += ", and ";
  }
  if (losses.lost_events > 0)
    text += count_of(losses.lost_events, "application event") + (losses.lost_bytes > 0 ? ", and " : "");
  if (losses.lost_bytes > 0) text += format_size(losses.lost_bytes) + " of events";
  std::string reasons;
  for (const std::string& reason : losses.reasons)
    reasons += (reasons.empty() ? "" : "; ") + printable(reason);
  return reasons.empty() ? text + ".\n" : fmt::format("{} ({}).\n", text, reasons);
}

std::string why_no_heap(const analysis::Profile& profile) {
  if (!profile.heap || !profile.heap->current().empty()) return "";
  if (!profile.heap->processes().empty())
    return "Every process had exited by then. --end picks an earlier heap.";
  return profile.was_enabled || profile.available.contains(analysis::Measure::kLive)
             ? "No snapshot of the live heap passes the filters. They are usually 10 s apart."
             : "";
}

}  // namespace

std::string_view unit_of(const analysis::Profile& profile) {
  constexpr std::string_view kUnits[] = {"samples", "bytes", "nanoseconds", "events"};
  return kUnits[static_cast<size_t>(profile.measure().unit)];
}

std::string format_fraction(uint64_t count, uint64_t resolution) {
  if (count / resolution >= 1000 || count % resolution == 0)
    return format_count((count + resolution / 2) / resolution);
  return fmt::format("{:.4g}", static_cast<double>(count) / static_cast<double>(resolution));
}

std::string format_amount(const analysis::Profile& profile, uint64_t count) {
  if (profile.measure().counts_events()) return format_count(count);
  if (profile.measure().counts_samples()) return format_fraction(count, profile.resolution);
  return profile.measure().counts_bytes() ? format_size(count)
                                          : format_duration(static_cast<Nanos>(count & INT64_MAX));
}

std::string describe_total(const analysis::Profile& profile) {
  const analysis::MeasureInfo& measure = profile.measure();
  std::string text = format_amount(profile, profile.samples) + ' ';
  text += !measure.counts_samples()               ? measure.total_suffix
          : profile.samples == profile.resolution ? "sample"
                                                  : "samples";
  if (profile.sampled_time > 0) {
    if (!profile.interval_varies) text += " of " + exact_duration(profile.interval);
    text += fmt::format(", {} {}", format_duration(profile.sampled_time), measure.total_suffix);
  }
  if (profile.filtered_samples == 0) return text;
  return fmt::format("{}; the filters leave out {}", text, format_amount(profile, profile.filtered_samples));
}

std::string describe_extent(const analysis::Profile& profile) {
  const std::string coverage = describe_coverage(profile.coverage);
  return describe_total(profile) + (coverage.empty() ? "" : "\nCovers " + coverage);
}

std::string why_empty(const analysis::Profile& profile) {
  if (profile.coverage.is_missed()) return describe_miss(profile.coverage);
  if (profile.filtered_samples > 0) return "No sample passes the filters.";
  if (!profile.losses.unseen_allocators.empty())
    return "The heap could not be seen, so there is nothing to show.";
  if (std::string reason = why_no_heap(profile); !reason.empty()) return reason;
  const analysis::MeasureInfo& measure = profile.measure();
  if ((profile.was_enabled || (profile.heap && !profile.heap->processes().empty())) &&
      !measure.why_none.empty())
    return std::string(measure.why_none);
  std::vector<std::string_view> flags;
  for (const analysis::Measure other : profile.available) flags.push_back(analysis::info_of(other).flag);
  const bool offers_others = measure.flag.empty() && !flags.empty() && !flags[0].empty();
  return std::string(measure.why_empty) +
         (offers_others ? " It has some for " + join(flags, " and ") + '.' : "");
}

void write_totals(const analysis::Profile& profile, Json& json) {
  const analysis::Losses& losses = profile.losses;
  const auto write_count = [&](std::string_view key, uint64_t count) {
    profile.resolution == 1
        ? json.member(key, count)
        : json.member(key, static_cast<double>(count) / static_cast<double>(profile.resolution));
  };
  json.member("measure", profile.measure().name).member("unit", unit_of(profile));
  write_coverage(profile.coverage, json);
  write_count("samples", profile.samples);
  write_count("filtered_samples", profile.filtered_samples);
  json.key("time_ns");
  profile.sampled_time > 0 ? json.value(profile.sampled_time) : json.raw("null");
  json.member("interval_varies", profile.interval_varies)
      .key("losses")
      .open('{')
      .member("unsampled_cpu_ns", std::max<Nanos>(losses.unsampled_cpu, 0))
      .member("lost_samples", losses.lost_samples)
      .member("lost_events", losses.lost_events)
      .member("lost_bytes", losses.lost_bytes)
      .member("truncated_stacks", losses.truncated_stacks)
      .key("reasons")
      .array(losses.reasons)
      .key("unsampled_programs")
      .open('[');
  for (const UnsampledProgram& program : losses.unsampled_programs) {
    json.open('{').member("program", program.name).member("cpu_ns", program.cpu).key("cause");
    program.cause.empty() ? json.raw("null") : json.value(program.cause);
    json.close('}');
  }
  json.close(']').key("unnamed").open('[');
  for (const UnnamedCode& code : losses.unnamed)
    json.open('{')
        .member("module", code.module)
        .member("build_id", code.build_id)
        .member("samples", code.samples)
        .close('}');
  json.close(']').key("unseen_allocators").open('[');
  for (const auto& [program, problem] : losses.unseen_allocators)
    json.open('{').member("program", program).member("problem", problem).close('}');
  json.close(']').close('}');
}

std::string format_share(double part, double whole) {
  const double percent = whole > 0 ? 100 * part / whole : 0;
  if (part > 0 && percent < 0.05) return "<0.1%";
  if (part < whole && percent >= 99.95) return ">99.9%";
  return fmt::format("{:.1f}%", percent);
}

std::string describe_unseen(const analysis::HeapProblems& problems) {
  std::string text;
  for (const auto& [program, problem] : problems)
    text += fmt::format("Allocations of {} are missing: {}{}\n", printable(program), printable(problem),
                        problem.ends_with('.') ? "" : ".");
  return text;
}

std::string describe_losses(const analysis::Profile& profile) {
  const analysis::Losses& losses = profile.losses;
  std::string text =
      losses.is_damaged ? "Part of the file is cut off or damaged, and is missing here.\n" : "";
  text += describe_unseen(losses.unseen_allocators);
  if (losses.unsampled_cpu > 0) {
    text += fmt::format("CPU that no sample saw: {}, {} of all CPU.\n", format_duration(losses.unsampled_cpu),
                        format_share(static_cast<double>(losses.unsampled_cpu), all_cpu(profile)));
    if (!losses.unsampled_programs.empty())
      text += fmt::format("By program: {}.\n", list_unsampled(losses.unsampled_programs, 5));
  }
  if (losses.has_dropped()) {
    text += describe_dropped(profile);
  } else {
    for (const std::string& reason : losses.reasons)
      text += fmt::format("The recorder noted: {}.\n", printable(reason));
  }
  if (losses.truncated_stacks > 0) {
    text += fmt::format(
        "Truncated stacks: {}, {} of the samples. Their outer callers are missing.\n",
        format_amount(profile, losses.truncated_stacks),
        format_share(static_cast<double>(losses.truncated_stacks), static_cast<double>(profile.samples)));
  }
  if (profile.interval_varies)
    text += "The sampling interval changed, so the stretches that were sampled faster weigh more.\n";
  return text;
}

std::string describe_unnamed(const analysis::Profile& profile) {
  if (!is_much_unnamed(profile.losses.unnamed, profile.samples)) return "";
  return nfr::describe_unnamed(profile.losses.unnamed, profile.samples, "FILE") + '\n';
}

bool has_notable_losses(const analysis::Profile& profile) {
  const analysis::Losses& losses = profile.losses;
  const auto is_notable = [](double part, double whole) { return part > 0 && part / whole >= kNotableShare; };
  return losses.is_damaged || losses.has_dropped() || !losses.reasons.empty() || profile.interval_varies ||
         !losses.unseen_allocators.empty() ||
         // Less is what rounding to whole samples leaves.
         (losses.unsampled_cpu >= std::min(2 * std::min(profile.interval, kHour), 50 * kMillisecond) &&
          is_notable(static_cast<double>(losses.unsampled_cpu), all_cpu(profile))) ||
         is_notable(static_cast<double>(losses.truncated_stacks), static_cast<double>(profile.samples));
}

}  // namespace nfr::report
