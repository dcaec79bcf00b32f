#include "report/totals.hpp"

#include <fmt/core.h>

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
    text += fmt::format(
        "{}, {} of all taken", count_of(losses.lost_samples, "sample"),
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

}  // namespace

std::string format_amount(const analysis::Profile& profile, uint64_t count) {
  return profile.measure().counts_bytes() ? format_size(count) : format_count(count);
}

std::string describe_total(const analysis::Profile& profile) {
  const analysis::MeasureInfo& measure = profile.measure();
  std::string text = measure.counts_bytes()
                         ? fmt::format("{} {}", format_size(profile.samples), measure.total_suffix)
                         : count_of(profile.samples, "sample");
  if (profile.sampled_time > 0) {
    if (!profile.interval_varies) text += " of " + exact_duration(profile.interval);
    text += fmt::format(", {} {}", format_duration(profile.sampled_time), measure.total_suffix);
  }
  if (profile.filtered_samples == 0) return text;
  return fmt::format("{}; the filters leave out {}", text, format_amount(profile, profile.filtered_samples));
}

void write_totals(const analysis::Profile& profile, Json& json) {
  constexpr std::string_view kMeasures[] = {"cpu", "wall", "allocation"};
  const analysis::Losses& losses = profile.losses;
  json.member("measure", kMeasures[static_cast<size_t>(profile.request.measure)])
      .member("samples", profile.samples)
      .member("filtered_samples", profile.filtered_samples)
      .key("time_ns");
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
  json.close(']').close('}');
}

std::string format_share(double part, double whole) {
  const double percent = whole > 0 ? 100 * part / whole : 0;
  if (part > 0 && percent < 0.05) return "<0.1%";
  if (part < whole && percent >= 99.95) return ">99.9%";
  return fmt::format("{:.1f}%", percent);
}

std::string describe_losses(const analysis::Profile& profile) {
  const analysis::Losses& losses = profile.losses;
  std::string text =
      losses.is_damaged ? "Part of the file is cut off or damaged, and is missing here.\n" : "";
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
         is_notable(static_cast<double>(losses.unsampled_cpu), all_cpu(profile)) ||
         is_notable(static_cast<double>(losses.truncated_stacks), static_cast<double>(profile.samples));
}

}  // namespace nfr::report
