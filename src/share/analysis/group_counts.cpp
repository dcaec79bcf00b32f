#include "analysis/group_counts.hpp"

#include "analysis/own_code.hpp"

namespace nfr::analysis {

const PlacementPart* placement_part_of(Grouping grouping) {
  if (grouping < Grouping::kCgroup || grouping > Grouping::kUnit) return nullptr;
  return &kPlacementParts[static_cast<size_t>(grouping) - static_cast<size_t>(Grouping::kCgroup)];
}

Detail detail_for(Grouping grouping) {
  if (grouping == Grouping::kProcess || grouping == Grouping::kThread ||
      placement_part_of(grouping) != nullptr)
    return Detail::kSamples;
  return grouping == Grouping::kFunction || grouping == Grouping::kModule ? Detail::kStacks : Detail::kFrames;
}

uint32_t GroupCounts::place_of(const Key& key, const Row& row) {
  const auto [entry, is_new] = places_.try_emplace(key, static_cast<uint32_t>(rows_.size()));
  if (is_new) rows_.push_back(row);
  // A process or a thread goes by its latest name.
  rows_[entry->second].name = row.name;
  rows_[entry->second].context = row.context;
  return entry->second;
}

void GroupCounts::add_threads(const ChunkSamples& samples) {
  std::vector<uint32_t> groups;
  for (const ThreadIdentity& thread : samples.threads) {
    if (const PlacementPart* part = placement_part_of(grouping_)) {
      const std::string place = part->of(thread.placement);
      groups.push_back(place_of({0, place, ""}, {place}));
      continue;
    }
    groups.push_back(
        grouping_ == Grouping::kProcess
            ? place_of({thread.process_id, "", ""}, {thread.title_or_name(), "", thread.process_id})
            : place_of({thread.id, thread.id == 0 ? thread.name : "", std::to_string(thread.process_id)},
                       {thread.name, thread.process_label(), thread.id}));
  }
  for (const ChunkSamples::Sample& sample : samples.samples) {
    Row& row = rows_[groups[sample.thread]];
    row.total = row.self += sample.count;
  }
}

std::optional<uint32_t> GroupCounts::group_of(FunctionId id, FrameDetail detail) {
  const uint32_t line = grouping_ == Grouping::kLine ? uint32_t{detail.line} : 0;
  const auto [known, is_new] = known_frames_.try_emplace({id, detail.source, line});
  if (!is_new || id == FunctionTable::kTruncated) return known->second;
  const Function& function = profile_.functions[id];
  // A JVM's methods have a class in place of both.
  const std::string owner =
      function.kind == Function::Kind::kJvm ? function.name.substr(0, function.name.rfind('.')) : "";
  const std::string& source = profile_.sources[detail.source].file;
  const std::string& file = source.empty() ? owner : source;
  Row row;
  if (grouping_ == Grouping::kModule) row = {function.module.empty() ? owner : function.module};
  if (grouping_ == Grouping::kFile) row = {file, file.empty() ? function.module : ""};
  if (grouping_ == Grouping::kLine) row = {file, function.name, line};
  if (grouping_ == Grouping::kCaller) {
    if (!is_own_code(function, source)) return std::nullopt;
    row = {function.name, function.module};
  }
  return known->second = place_of({row.number, row.name, row.context}, row);
}

void GroupCounts::add(const ChunkSamples& samples) {
  if (detail_for(grouping_) == Detail::kSamples) return add_threads(samples);
  std::vector<uint32_t> groups;
  for (const ChunkSamples::Stack& stack : samples.stacks) {
    groups.clear();
    for (size_t at = stack.start; at < stack.start + stack.size; at++) {
      const FrameDetail detail = samples.details.empty() ? FrameDetail() : samples.details[at];
      if (const std::optional<uint32_t> group = group_of(samples.frames[at], detail))
        groups.push_back(*group);
    }
    if (groups.empty()) groups.push_back(place_of({}, {}));
    rows_[groups[0]].self += stack.count;
    std::ranges::sort(groups);
    groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
    for (const uint32_t group : groups) rows_[group].total += stack.count;
  }
}

std::vector<GroupCounts::Row> GroupCounts::ranked() const {
  std::vector<Row> rows = rows_;
  std::erase_if(rows, [](const Row& row) { return row.total == 0; });
  std::ranges::sort(rows, [](const Row& left, const Row& right) {
    return std::tie(right.self, right.total, left.name, left.number, left.context) <
           std::tie(left.self, left.total, right.name, right.number, right.context);
  });
  return rows;
}

void HottestLines::add(const ChunkSamples& samples, const FunctionTable& functions) {
  if (samples.details.empty()) return;
  for (const ChunkSamples::Stack& stack : samples.stacks) {
    for (size_t at = stack.start; at < stack.start + stack.size; at++) {
      if (!functions[samples.frames[at]].is_interpreted()) continue;
      auto& [self, total] = self_and_total_[{samples.frames[at], uint32_t{samples.details[at].line}}];
      if (at == stack.start) self += stack.count;
      total += stack.count;
    }
  }
}

uint32_t HottestLines::of(FunctionId function) const {
  const auto first = self_and_total_.lower_bound({function, 0});
  const auto last = self_and_total_.upper_bound({function, UINT32_MAX});
  const auto hottest = std::max_element(
      first, last, [](const auto& left, const auto& right) { return left.second < right.second; });
  return hottest != last ? hottest->first.second : 0;
}

}  // namespace nfr::analysis
