#include "report/latency/latency_output.hpp"

#include <fmt/format.h>

#include <bit>

#include "report/name_fitting.hpp"
#include "report/totals.hpp"
#include "report/view/function_rows.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

constexpr size_t kLatencyWidth = 120;
constexpr size_t kPartsShown = 10;

// Bucket 0 holds 0, and bucket n the durations from 2^(n-1) ns up.
Nanos bucket_floor(size_t bucket) { return bucket == 0 ? 0 : Nanos{1} << (bucket - 1); }

// From the first bucket that has any to the last.
std::map<size_t, uint64_t> histogram_of(const analysis::Latency::Group& group) {
  const auto bucket_of = [](Nanos duration) {
    return static_cast<size_t>(std::bit_width(static_cast<uint64_t>(duration)));
  };
  std::map<size_t, uint64_t> counts;
  for (size_t bucket = bucket_of(group.durations.front()); bucket <= bucket_of(group.durations.back());
       bucket++) {
    counts[bucket] =
        static_cast<uint64_t>(std::ranges::lower_bound(group.durations, bucket_floor(bucket + 1)) -
                              std::ranges::lower_bound(group.durations, bucket_floor(bucket)));
  }
  return counts;
}

std::vector<std::pair<std::string, analysis::Latency::Part>> ranked_parts(
    const analysis::Latency::Group& group) {
  std::vector<std::pair<std::string, analysis::Latency::Part>> parts(group.parts.begin(), group.parts.end());
  std::stable_sort(parts.begin(), parts.end(), [](const auto& left, const auto& right) {
    return left.second.total > right.second.total;
  });
  return parts;
}

std::string title_of(const analysis::Latency& latency, const analysis::Latency::Group& group) {
  return group.value ? fmt::format("{} {}={}", group.type, latency.field(), *group.value) : group.type;
}

std::string histogram_text(const analysis::Latency::Group& group) {
  constexpr size_t kBar = 40;
  std::string text = fmt::format("{:>12}  ------------- Distribution ------------- count\n", "from");
  for (const auto& [bucket, count] : histogram_of(group)) {
    const auto length =
        static_cast<size_t>((count * kBar + group.durations.size() / 2) / group.durations.size());
    text += fmt::format("{:>12} |{:<{}} {}\n", format_latency(bucket_floor(bucket)), std::string(length, '@'),
                        kBar, format_count(count));
  }
  return text;
}

std::string parts_text(const analysis::Latency::Group& group) {
  if (group.parts.empty()) return "";
  const auto parts = ranked_parts(group);
  const auto whole = static_cast<double>(group.total);
  // The rows point into it.
  std::vector<FunctionRow> rows;
  double rest = whole;
  for (const auto& [name, part] : parts) {
    rest -= static_cast<double>(part.total);
    if (rows.size() == kPartsShown) continue;
    rows.push_back({{format_latency(part.total), format_share(static_cast<double>(part.total), whole),
                     format_count(part.count), format_latency(part.total / static_cast<Nanos>(part.count)),
                     format_latency(part.longest)},
                    {name}});
  }
  if (rest > 0)
    rows.push_back({{format_latency(consumer::to_integer(rest)), format_share(rest, whole), "", "", ""},
                    {"(outside those)"}});
  const std::string more = parts.size() > kPartsShown ? fmt::format("... and {} more; --json has all.\n",
                                                                    format_count(parts.size() - kPartsShown))
                                                      : "";
  return '\n' +
         format_function_rows({"       Total", "     %", "Count", "Mean", "Max"}, rows, kLatencyWidth,
                              "Inside it") +
         more;
}

std::string describe_omissions(const analysis::SpanReader& reader) {
  std::string text;
  for (const analysis::SpanReader::Type& type : reader.types()) {
    const std::string name = printable(type.name);
    if (type.threshold > 0)
      text += fmt::format("{}: those under {} were not recorded, so its percentiles are too high.\n", name,
                          format_latency(type.threshold));
    if (type.throttled > 0)
      text += fmt::format("{}: a throttle left out {}.\n", name, count_of(type.throttled, "event"));
    if (type.unpaired > 0)
      text += fmt::format("{}: {} had no other half.\n", name, count_of(type.unpaired, "event"));
  }
  if (reader.lost_events() > 0)
    text += fmt::format("Lost: {}, of any type.\n",
                        count_of(static_cast<uint64_t>(reader.lost_events()), "application event"));
  return text;
}

}  // namespace

std::string format_latency(Nanos duration) {
  auto value = static_cast<double>(duration);
  size_t unit = 0;
  constexpr std::string_view kUnits[] = {"ns", "us", "ms", "s"};
  for (; value >= 999.5 && unit + 1 < std::size(kUnits); unit++) value /= 1000;
  return fmt::format("{:.{}f} {}", value,
                     unit == 0 || value >= 99.95 ? 0
                     : value >= 9.995            ? 1
                                                 : 2,
                     kUnits[unit]);
}

std::string latency_text(const analysis::Latency& latency, std::span<const analysis::Latency::Group> groups,
                         size_t shown) {
  std::vector<FunctionRow> rows;
  std::string details;
  for (const analysis::Latency::Group& group : groups.first(shown)) {
    const std::string title = title_of(latency, group);
    rows.push_back({{format_count(group.durations.size()), format_latency(group.percentile(0.5)),
                     format_latency(group.percentile(0.9)), format_latency(group.percentile(0.99)),
                     format_latency(group.durations.back()), format_latency(group.total)},
                    {title}});
    details +=
        '\n' + fit_name(printable(title), kLatencyWidth) + '\n' + histogram_text(group) + parts_text(group);
  }
  const std::string omissions = describe_omissions(latency.reader());
  return format_function_rows({"Count", "p50", "p90", "p99", "Max", "Total"}, rows, kLatencyWidth, "Event") +
         more_rows(shown, groups.size(), "group") + details + (omissions.empty() ? "" : '\n' + omissions);
}

std::string latency_json(const analysis::Latency& latency, std::span<const analysis::Latency::Group> groups) {
  std::string text;
  Json json(text);
  json.open('{').member("lost_events", latency.reader().lost_events()).key("rows").open('[');
  for (const analysis::Latency::Group& group : groups) {
    const analysis::SpanReader::Type& type =
        *std::ranges::find(latency.reader().types(), group.type, &analysis::SpanReader::Type::name);
    json.open('{').member("event", group.type);
    if (group.value) json.member("field", latency.field()).member("value", *group.value);
    json.member("count", group.durations.size())
        .member("p50_ns", group.percentile(0.5))
        .member("p90_ns", group.percentile(0.9));
    json.member("p99_ns", group.percentile(0.99))
        .member("max_ns", group.durations.back())
        .member("total_ns", group.total);
    json.member("threshold_ns", type.threshold)
        .member("throttled", type.throttled)
        .member("unpaired", type.unpaired)
        .key("histogram")
        .open('[');
    for (const auto& [bucket, count] : histogram_of(group))
      json.open('{').member("from_ns", bucket_floor(bucket)).member("count", count).close('}');
    json.close(']').key("inside").open('[');
    for (const auto& [name, part] : ranked_parts(group))
      json.open('{')
          .member("name", name)
          .member("count", part.count)
          .member("total_ns", part.total)
          .member("max_ns", part.longest)
          .close('}');
    json.close(']').close('}');
  }
  json.close(']').close('}');
  return text + '\n';
}

}  // namespace nfr::report
