#include "report/losses.hpp"

#include <fmt/core.h>

#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

constexpr double kNotableShare = 0.01;

double all_cpu(const Profile& profile) {
  return static_cast<double>(profile.sampled_cpu) + static_cast<double>(profile.losses.unsampled_cpu);
}

std::string describe_dropped(const Profile& profile) {
  const Losses& losses = profile.losses;
  std::string text = "Lost: ";
  if (losses.lost_samples > 0) {
    const auto lost = static_cast<double>(losses.lost_samples);
    text += fmt::format("{}, {} of all taken", count_of(losses.lost_samples, "sample"),
                        format_share(lost, lost + static_cast<double>(profile.samples)));
    if (losses.lost_bytes > 0) text += ", and ";
  }
  if (losses.lost_bytes > 0) text += format_size(losses.lost_bytes) + " of events";
  std::string reasons;
  for (const std::string& reason : losses.reasons)
    reasons += (reasons.empty() ? "" : "; ") + printable(reason);
  return reasons.empty() ? text + ".\n" : fmt::format("{} ({}).\n", text, reasons);
}

}  // namespace

std::string why_empty(const Profile& profile) {
  return profile.is_wall_clock ? "The recording has no wall-clock samples. `nfr record --wall` takes them."
                               : "The recording has no CPU samples (jdk.ExecutionSample events).";
}

std::string format_share(double part, double whole) {
  const double percent = whole > 0 ? 100 * part / whole : 0;
  if (part > 0 && percent < 0.05) return "<0.1%";
  if (part < whole && percent >= 99.95) return ">99.9%";
  return fmt::format("{:.1f}%", percent);
}

std::string describe_losses(const Profile& profile) {
  const Losses& losses = profile.losses;
  std::string text;
  if (losses.unsampled_cpu > 0) {
    text += fmt::format("CPU that no sample saw: {}, {} of all CPU.\n", format_duration(losses.unsampled_cpu),
                        format_share(static_cast<double>(losses.unsampled_cpu), all_cpu(profile)));
  }
  if (losses.lost_samples > 0 || losses.lost_bytes > 0) text += describe_dropped(profile);
  if (losses.truncated_stacks > 0) {
    text += fmt::format(
        "Truncated stacks: {}, {} of the samples. Their outer callers are missing.\n",
        format_count(losses.truncated_stacks),
        format_share(static_cast<double>(losses.truncated_stacks), static_cast<double>(profile.samples)));
  }
  if (profile.interval_varies)
    text += "The sampling interval changed, so the stretches that were sampled faster weigh more.\n";
  return text;
}

bool has_notable_losses(const Profile& profile) {
  const Losses& losses = profile.losses;
  const auto is_notable = [](double part, double whole) { return part > 0 && part / whole >= kNotableShare; };
  return losses.lost_samples > 0 || losses.lost_bytes > 0 || profile.interval_varies ||
         is_notable(static_cast<double>(losses.unsampled_cpu), all_cpu(profile)) ||
         is_notable(static_cast<double>(losses.truncated_stacks), static_cast<double>(profile.samples));
}

}  // namespace nfr::report
