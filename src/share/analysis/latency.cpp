#include "analysis/latency.hpp"

#include "analysis/percentile.hpp"
#include "analysis/saturating.hpp"

namespace nfr::analysis {
namespace {

constexpr size_t kMaxParts = 1000;
constexpr size_t kMaxFinished = 100'000;
// A recorder's clock may be set right by a few microseconds between two events.
constexpr Nanos kClockSlack = 10 * kMicrosecond;

}  // namespace

Nanos Latency::Group::percentile(double share) const { return percentile_of(durations, share); }

Latency::Latency(std::string types, Filter filter, std::string field)
    : field_(std::move(field)),
      reader_({.types = std::move(types),
               .filter = std::move(filter),
               .describe = [this](const consumer::Datum& event) { return describe(event); }},
              [this](const Span& span) { add(span); }) {}

// The first string, and if the event has the field, a NUL and its value. It is empty unless there is either.
std::string Latency::describe(const consumer::Datum& event) const {
  constexpr size_t kMaxNameLength = 100;
  std::string text;
  for (const consumer::Field& field : own_fields(*event.type())) {
    if (field.encoding != consumer::Encoding::kString) continue;
    text = event[field.name].text(kMaxNameLength);
    std::ranges::replace(text, '\0', '?');
    break;
  }
  return field_.empty() || event.type()->field(field_) == nullptr
             ? text
             : text + '\0' + text_of_field(event[field_]);
}

void Latency::add(const Span& span) {
  const size_t name_end = std::min(span.text.find('\0'), span.text.size());
  const std::string& type = reader_.types()[span.type].name;
  Group& group = groups_[{span.type, span.text.substr(name_end)}];
  if (group.durations.empty()) {
    group.type = type;
    if (name_end < span.text.size()) group.value = span.text.substr(name_end + 1);
  }
  group.durations.push_back(span.duration);
  group.total = saturating_add(group.total, span.duration);

  finished_.resize(std::max<size_t>(finished_.size(), span.thread + 1));
  std::vector<Finished>& earlier = finished_[span.thread];
  // Those have ended no later. One is inside if most of it lies after this start.
  for (; !earlier.empty(); earlier.pop_back()) {
    const Finished& inner = earlier.back();
    if (saturating_add(inner.start, std::min(kClockSlack, inner.duration / 2)) < span.start ||
        inner.duration > span.duration)
      break;
    // In an event loop, requests overlap without being parts of each other.
    if (inner.type == span.type) continue;
    const std::string& inner_type = reader_.types()[inner.type].name;
    const std::string label = inner.name.empty() ? inner_type : inner_type + ' ' + inner.name;
    Part& part =
        group.parts[group.parts.size() < kMaxParts || group.parts.contains(label) ? label
                                                                                  : inner_type + " (others)"];
    part = {part.count + 1, saturating_add(part.total, inner.duration),
            std::max(part.longest, inner.duration)};
  }
  if (earlier.size() == kMaxFinished) earlier.erase(earlier.begin(), earlier.begin() + kMaxFinished / 2);
  earlier.push_back({span.start, span.duration, span.type, span.text.substr(0, name_end)});
}

std::vector<Latency::Group> Latency::finish() {
  std::vector<Group> groups;
  for (auto& [key, group] : groups_) {
    std::sort(group.durations.begin(), group.durations.end());
    groups.push_back(std::move(group));
  }
  // Where there is a field to group by, it is what was asked about.
  std::stable_sort(groups.begin(), groups.end(), [](const Group& left, const Group& right) {
    return std::pair(left.value.has_value(), left.total) > std::pair(right.value.has_value(), right.total);
  });
  return groups;
}

}  // namespace nfr::analysis
