#include "report/page/event_history.hpp"

#include <fmt/format.h>

#include "report/latency/latency_output.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

std::string first_fields(const consumer::Datum& event) {
  constexpr size_t kMaxFields = 4;
  constexpr size_t kMaxValueLength = 80;
  const std::span<const consumer::Field> fields = analysis::own_fields(*event.type());
  std::string text;
  for (const consumer::Field& field : fields.first(std::min(fields.size(), kMaxFields)))
    text.append(text.empty() ? "" : ", ")
        .append(field.name)
        .append("=")
        .append(analysis::text_of_field(event[field.name]), 0, kMaxValueLength);
  return text;
}

}  // namespace

EventHistory::EventHistory(const analysis::Filter& filter)
    : reader_({.filter = filter, .with_instants = true, .describe = first_fields},
              [this](analysis::Span& span) {
                series_.resize(std::max<size_t>(series_.size(), span.type + 1));
                Series& series = series_[span.type];
                series.ends_and_durations.emplace_back(span.end(), span.duration);
                series.total += static_cast<double>(span.duration);
                if (span.duration > series.slowest.duration) series.slowest = std::move(span);
              }) {}

std::vector<std::pair<std::string, const EventHistory::Series*>> EventHistory::chief_types() const {
  constexpr size_t kMaxTypes = 3;
  std::vector<std::pair<std::string, const Series*>> types;
  for (size_t type = 0; type < series_.size(); type++) {
    if (!series_[type].ends_and_durations.empty())
      types.emplace_back(reader_.types()[type].name, &series_[type]);
  }
  std::stable_sort(types.begin(), types.end(), [](const auto& left, const auto& right) {
    return std::pair(left.second->total, left.second->ends_and_durations.size()) >
           std::pair(right.second->total, right.second->ends_and_durations.size());
  });
  types.resize(std::min(types.size(), kMaxTypes));
  return types;
}

std::optional<Finding> EventHistory::finding(Nanos origin,
                                             std::span<const analysis::CallProfile* const> profiles,
                                             const std::string& files) const {
  const auto types = chief_types();
  if (types.empty() || types[0].second->total == 0) return std::nullopt;
  const std::string& name = types[0].first;
  const Series* series = types[0].second;
  analysis::Latency::Group all;
  for (const auto& [end, duration] : series->ends_and_durations) all.durations.push_back(duration);
  std::sort(all.durations.begin(), all.durations.end());
  // Rounded down, or it could leave out the very events that it stands for.
  Nanos step = 1;
  while (all.percentile(0.99) / step >= 1000) step *= 10;
  const std::string as_option = exact_duration(all.percentile(0.99) / step * step, "");
  const analysis::Span& slowest = series->slowest;
  const Nanos start = consumer::wrapping_subtract(slowest.start, origin);
  Finding finding{
      .title = fmt::format("The slowest {} took {}", name, format_latency(slowest.duration)),
      .evidence = fmt::format(
          "{}{}Of {}, half took up to {} and 99% up to {}. This shows what ran in the slowest 1%:",
          slowest.text, slowest.text.empty() ? "" : ". ", format_count(all.durations.size()),
          format_latency(all.percentile(0.5)), format_latency(all.percentile(0.99))),
      .command = fmt::format("nfr report -o slow.html --during {} --slower-than {} {}",
                             shell_quote({&name, 1}), as_option, files)};
  const analysis::ThreadIdentity& thread = reader_.threads()[slowest.thread];
  const auto has_evidence = [&](const analysis::CallProfile* calls) {
    return std::ranges::any_of(calls->samples, [&](const analysis::CallProfile::Sample& sample) {
      // A wait is shared among the slots that it spans, so its middle must be inside, unless it covers all.
      const Nanos middle = consumer::wrapping_add(sample.time, sample.duration / 2);
      const bool covers = sample.time <= slowest.start &&
                          consumer::wrapping_add(sample.time, sample.duration) >= slowest.end() &&
                          slowest.duration >= calls->profile.interval;
      return sample.count > 0 && ((middle >= slowest.start && middle < slowest.end()) || covers) &&
             calls->threads[sample.thread].key() == thread.key();
    });
  };
  if (const auto found = std::ranges::find_if(profiles, has_evidence); found != profiles.end())
    finding.link = {(*found)->profile.request.measure, "", thread,
                    std::pair(start, consumer::wrapping_add(start, slowest.duration))};
  return finding;
}

}  // namespace nfr::report
