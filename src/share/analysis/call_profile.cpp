#include "analysis/call_profile.hpp"

#include <algorithm>

#include "analysis/saturating.hpp"

namespace nfr::analysis {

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
  const CallTree::NodeId leaf = calls.place(frames);
  calls.add_samples(leaf, count);
  inlined.resize(calls.nodes().size());
  self_time.resize(calls.nodes().size());
  for (size_t at = 0; at < details.size(); at++) {
    const CallTree::NodeId node = calls.last_path()[details.size() - 1 - at].second;
    if (details[at].is_inlined) inlined[node] += count;
    if (details[at].line == 0 || details[at].source == 0) continue;
    if (lines.size() <= node) lines.resize(calls.nodes().size());
    lines[node].add(details[at], count);
  }
  return leaf;
}

void CallProfile::add(const ChunkSamples& chunk) {
  std::vector<CallTree::NodeId> leaves;
  for (const ChunkSamples::Stack& stack : chunk.stacks) {
    const std::span<const FrameDetail> details = chunk.details;
    leaves.push_back(add(chunk.frames_of(stack),
                         details.empty() ? details : details.subspan(stack.start, stack.size), stack.count));
    Nanos& time = self_time[leaves.back()];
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
        {sample.time, sample.duration, sample.count, leaves[sample.stack], places[sample.thread]});
}

FunctionCounts CallProfile::function_counts() const {
  FunctionCounts counts;
  std::vector<FunctionId> frames;
  for (CallTree::NodeId id = 1; id < calls.nodes().size(); id++) {
    if (calls.nodes()[id].self == 0) continue;
    calls.frames_of(id, frames);
    counts.add(frames, calls.nodes()[id].self);
  }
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
