#include "analysis/call_profile.hpp"

#include <algorithm>

#include "analysis/folding.hpp"
#include "analysis/saturating.hpp"

namespace nfr::analysis {

// Just under a power of two, so that the vectors do not double once more.
constexpr size_t kNodesBeforeFolding = 1'040'000;

CallProfile::CallProfile(ProfileRequest request, Size size)
    : profile{std::move(request)},
      size_to_fold_at_(size == Size::kBounded ? kNodesBeforeFolding : SIZE_MAX) {}

Result<consumer::Merge> CallProfile::read(const consumer::Chunk& chunk) {
  return profile.read(chunk, [this](const ChunkSamples& part) { add(part); });
}

void CallProfile::finish() {
  profile.finish([this](const ChunkSamples& part) { add(part); });
}

void CallProfile::Line::add(FrameDetail frame, uint64_t count) {
  if (frame.source == source && frame.line == number) {
    lead += count;
  } else if (count < lead) {
    *this = {source, number, true, lead - count};
  } else {
    *this = {frame.source, frame.line, number != 0, count - lead};
  }
}

CallTree::NodeId CallProfile::add(std::span<const FunctionId> frames, std::span<const FrameDetail> details,
                                  uint64_t count) {
  if (calls.nodes().size() >= size_to_fold_at_) fold();
  const CallTree::NodeId leaf = calls.place(frames);
  calls.add_samples(leaf, count);
  self_time.resize(calls.nodes().size());
  for (size_t at = 0; at < details.size(); at++) {
    const CallTree::NodeId node = calls.last_path()[details.size() - 1 - at].second;
    if (details[at].is_inlined) {
      if (inlined.size() <= node) inlined.resize(calls.nodes().size());
      inlined[node] += count;
    }
    if (details[at].line == 0 || details[at].source == 0) continue;
    if (lines.size() <= node) lines.resize(calls.nodes().size());
    lines[node].add(details[at], count);
  }
  return leaf;
}

void CallProfile::add(const ChunkSamples& chunk) {
  for (const ChunkSamples::Stack& stack : chunk.stacks) {
    const std::span<const FrameDetail> details = chunk.details;
    leaves_.push_back(add(chunk.frames_of(stack),
                          details.empty() ? details : details.subspan(stack.start, stack.size), stack.count));
    Nanos& time = self_time[leaves_.back()];
    time = saturating_add(time,
                          saturating_multiply(static_cast<int64_t>(stack.count & INT64_MAX), chunk.interval));
  }
  std::vector<uint32_t> places;
  for (const ThreadIdentity& thread : chunk.threads) {
    const auto [entry, is_new] =
        thread_places_.try_emplace(thread.key(), static_cast<uint32_t>(threads.size()));
    if (is_new) threads.emplace_back();
    threads[entry->second] = thread;
    places.push_back(entry->second);
  }
  for (const Sample& sample : chunk.samples)
    samples.push_back(
        {sample.time, sample.duration, sample.count, leaves_[sample.stack], places[sample.thread]});
  leaves_.clear();
}

bool CallProfile::is_folded(CallTree::NodeId node) const {
  const CallTree::Node& call = calls.nodes()[node];
  return call.frame == rare_calls_ || calls.nodes()[call.parent].frame == rare_calls_;
}

void CallProfile::fold() {
  rare_calls_ = intern_rare_calls(profile.functions);
  Folding folding(calls, *rare_calls_);
  const size_t size = folding.calls.nodes().size();
  std::vector<Nanos> new_self_time(size);
  std::vector<uint64_t> new_inlined(inlined.empty() ? 0 : size);
  std::vector<Line> new_lines(lines.empty() ? 0 : size);
  std::vector<FunctionId> frames;
  for (CallTree::NodeId id = 1; id < calls.nodes().size(); id++) {
    const CallTree::Node& node = calls.nodes()[id];
    const CallTree::NodeId place = folding.places[id];
    if (place == CallTree::kRoot) continue;
    new_self_time[place] = saturating_add(new_self_time[place], self_time[id]);
    if (id < inlined.size())
      new_inlined[place] += folding.is_common[id] ? inlined[id] : std::min(inlined[id], node.self);
    if (id < lines.size() && folding.is_common[id]) new_lines[place] = lines[id];
    if (folding.is_common[node.parent] || is_folded(id)) continue;
    calls.frames_of(id, frames);
    rare_frames_.insert(rare_frames_.end(), frames.begin(), frames.end());
    rare_stacks_.push_back({frames.size(), node.self, self_time[id]});
    folded_samples_ += node.self;
  }
  for (Sample& sample : samples) sample.stack = folding.places[sample.stack];
  for (CallTree::NodeId& leaf : leaves_) leaf = folding.places[leaf];
  calls = std::move(folding.calls);
  self_time = std::move(new_self_time);
  inlined = std::move(new_inlined);
  lines = std::move(new_lines);
  size_to_fold_at_ = std::max(kNodesBeforeFolding, size + size / 2);
}

void CallProfile::for_each_stack(const StackVisitor& visit) const {
  std::vector<FunctionId> frames;
  for (CallTree::NodeId id = 1; id < calls.nodes().size(); id++) {
    if (calls.nodes()[id].self == 0 || is_folded(id)) continue;
    calls.frames_of(id, frames);
    visit(frames, calls.nodes()[id].self, self_time[id]);
  }
  auto next = rare_frames_.begin();
  for (const RareStack& stack : rare_stacks_) {
    const auto start = std::exchange(next, next + static_cast<ptrdiff_t>(stack.depth));
    frames.assign(start, next);
    visit(frames, stack.count, stack.time);
  }
}

FunctionCounts CallProfile::function_counts() const {
  FunctionCounts counts;
  for_each_stack(
      [&](std::span<const FunctionId> frames, uint64_t count, Nanos) { counts.add(frames, count); });
  return counts;
}

std::vector<std::span<const CallProfile::Sample>> CallProfile::samples_by_thread() {
  std::sort(samples.begin(), samples.end(), [](const Sample& left, const Sample& right) {
    return std::tie(left.thread, left.time, left.stack) < std::tie(right.thread, right.time, right.stack);
  });
  std::vector<std::span<const Sample>> groups(threads.size());
  for (size_t start = 0, end = 0; start < samples.size(); start = end) {
    while (end < samples.size() && samples[end].thread == samples[start].thread) end++;
    groups[samples[start].thread] = std::span(samples).subspan(start, end - start);
  }
  return groups;
}

}  // namespace nfr::analysis
