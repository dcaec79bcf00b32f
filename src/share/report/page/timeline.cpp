#include "report/page/timeline.hpp"

#include <numeric>

#include "analysis/saturating.hpp"
#include "report/page/page.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

constexpr int64_t kMaxSlots = 1500;
// The other threads share one.
constexpr size_t kMaxLanes = 300;

struct LaneEntry {
  uint32_t slot;
  uint32_t box;
  uint64_t count;
};

// For each slot with samples: how far it is from the last, its number of boxes, and for each of those how far
// it is from the last box, whether a count other than 1 follows, and that count.
void encode_lane(std::vector<LaneEntry>& entries, NumberStream& out) {
  std::sort(entries.begin(), entries.end(), [](const LaneEntry& left, const LaneEntry& right) {
    return std::tie(left.slot, left.box) < std::tie(right.slot, right.box);
  });
  std::vector<LaneEntry> sums;
  uint32_t last_slot = 0;
  for (auto entry = entries.begin(); entry != entries.end();) {
    const uint32_t slot = entry->slot;
    for (sums.clear(); entry != entries.end() && entry->slot == slot; ++entry) {
      if (sums.empty() || sums.back().box != entry->box) sums.push_back({slot, entry->box, 0});
      sums.back().count += entry->count;
    }
    out.add(slot - std::exchange(last_slot, slot));
    out.add(sums.size());
    uint32_t last_box = 0;
    for (const LaneEntry& sum : sums) {
      out.add(uint64_t{sum.box - std::exchange(last_box, sum.box)} << 1 | (sum.count != 1 ? 1 : 0));
      if (sum.count != 1) out.add(sum.count);
    }
  }
}

// Busy threads first, and idle ones last. Beyond the limit, the rest of each kind share a lane.
std::vector<std::vector<size_t>> threads_of_lanes(const analysis::CallProfile& calls, const ThreadSet& idle) {
  std::vector<uint64_t> totals(calls.threads.size());
  for (const analysis::CallProfile::Sample& sample : calls.samples) totals[sample.thread] += sample.count;
  std::vector<size_t> order(totals.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t thread) { return totals[thread] == 0; });
  const auto is_busy = [&](size_t thread) { return !idle.contains(calls.threads[thread].key()); };
  std::ranges::stable_sort(order, std::greater<>(),
                           [&](size_t thread) { return std::pair(is_busy(thread), totals[thread]); });
  // Snapshots cannot share a lane.
  const size_t most = calls.profile.heap ? SIZE_MAX : kMaxLanes;
  std::vector<std::vector<size_t>> lanes;
  for (const size_t thread : order) {
    if (lanes.size() < most || is_busy(lanes.back()[0]) != is_busy(thread)) lanes.emplace_back();
    lanes.back().push_back(thread);
  }
  return lanes;
}

// The options that pick those threads.
std::string filter_of_lane(const analysis::CallProfile& calls, std::span<const size_t> threads) {
  PageOrigin picks;
  for (const size_t place : threads) {
    const analysis::ThreadIdentity& thread = calls.threads[place];
    if (calls.profile.heap) {
      picks.options.emplace_back("--process", std::to_string(thread.process_id));
    } else {
      picks.options.emplace_back(
          "--thread", thread.id != 0 || thread.name.empty() ? std::to_string(thread.id) : thread.name);
    }
  }
  return picks.options_text();
}

}  // namespace

Timeline::Timeline(const analysis::RecordingInfo& about, const analysis::ProfileRequest& request,
                   Nanos interval)
    : about_(about) {
  // From the origin, and far from where sums overflow.
  const auto relative = [&](Nanos time) {
    return std::clamp<Nanos>(consumer::wrapping_subtract(time, about.origin), -INT64_MAX / 16,
                             INT64_MAX / 16);
  };
  const auto edge = [&](const std::optional<analysis::Filter::Time>& time, Nanos otherwise) {
    return relative(time ? time->since_epoch(about.origin) : otherwise);
  };
  first_ = std::max(edge(request.filter.begin, about.start), relative(about.start));
  last_ = std::max(std::min(edge(request.filter.end, about.end), relative(about.end)), first_ + 1);
  // 1, 2, 5, 10 and so on.
  for (int step = 0; slot_ < std::min(interval, kSecond) || (last_ - first_) / slot_ >= kMaxSlots; step++)
    slot_ = step % 3 == 1 ? slot_ / 2 * 5 : slot_ * 2;
  const Nanos aligned = first_ - (first_ % slot_ + slot_) % slot_;
  start_ = consumer::wrapping_add(about.origin, aligned);
  slots_ = (last_ - aligned + slot_ - 1) / slot_;
}

Nanos Timeline::offset_of(Nanos time) const {
  return std::clamp<Nanos>(consumer::wrapping_subtract(time, start_), 0, slots_ * slot_ - 1);
}

// A slot and its last reading, for each slot that has one.
void Timeline::write_readings(std::string_view key,
                              std::span<const analysis::RecordingInfo::Reading> readings, double scale,
                              Json& json) const {
  std::map<int64_t, double> by_slot;
  for (const analysis::RecordingInfo::Reading& reading : readings) {
    const Nanos offset = consumer::wrapping_subtract(reading.time, start_);
    if (offset >= 0 && offset / slot_ <= slots_)
      by_slot[offset_of(reading.time) / slot_] = reading.value * scale;
  }
  json.key(key).open('[');
  for (const auto& [slot, value] : by_slot) json.open('[').value(slot).value(value).close(']');
  json.close(']');
}

void Timeline::write(Json& json) const {
  json.member("start", consumer::wrapping_subtract(start_, about_.origin))
      .member("first", first_)
      .member("last", last_)
      .member("slot", slot_)
      .member("slots", slots_);
  write_readings("load", about_.program_load, static_cast<double>(about_.processors), json);
  write_readings("memory", about_.resident, 1, json);
  json.key("crashes").open('[');
  for (const analysis::RecordingInfo::Crash& crash : about_.crashes)
    json.value(offset_of(crash.time) / slot_);
  json.close(']');
}

void Timeline::write_events(const EventHistory& events, Json& json) const {
  json.key("events").open('[');
  for (const auto& [name, series] : events.chief_types()) {
    std::map<int64_t, std::pair<uint64_t, Nanos>> by_slot;
    for (const auto& [end, duration] : series->ends_and_durations) {
      auto& [count, longest] = by_slot[offset_of(end) / slot_];
      count++;
      longest = std::max(longest, duration);
    }
    json.open('{').member("name", printable(name)).key("slots").open('[');
    for (const auto& [slot, events_in_it] : by_slot)
      json.open('[').value(slot).value(events_in_it.first).value(events_in_it.second).close(']');
    json.close(']').close('}');
  }
  json.close(']');
}

void Timeline::add_snapshots(analysis::CallProfile& live) const {
  live.samples.clear();
  std::map<std::pair<int64_t, int64_t>,
           std::pair<const analysis::LiveHeap::Process*, const analysis::LiveHeap::Snapshot*>>
      last;
  for (const analysis::LiveHeap::Process& process : live.profile.heap->processes()) {
    for (const analysis::LiveHeap::Snapshot& snapshot : process.snapshots)
      last[{process.thread.process_id, offset_of(snapshot.time) / slot_}] = {&process, &snapshot};
  }
  for (const auto& [place, found] : last) live.add(live.profile.samples_of(*found.first, *found.second));
}

// The slot of each, and how far a range may reach for it to count.
void Timeline::write_snapshots(const analysis::LiveHeap& heap, int64_t process_id, Json& json) const {
  std::map<int64_t, int64_t> reaches;
  for (const analysis::LiveHeap::Process* process : heap.runs_of(process_id)) {
    for (const analysis::LiveHeap::Snapshot& snapshot : process->snapshots) {
      const bool lasts =
          &snapshot != &process->snapshots.back() || process->counts_until >= heap.coverage().to;
      reaches[offset_of(snapshot.time) / slot_] = lasts ? slots_ : offset_of(process->counts_until) / slot_;
    }
  }
  json.key("snapshots").open('[');
  for (const auto& [slot, reach] : reaches) json.open('[').value(slot).value(reach).close(']');
  json.close(']');
}

void Timeline::write_lanes(const analysis::CallProfile& calls, const FlameTree& tree, const ThreadSet& idle,
                           Json& json) const {
  const std::vector<std::vector<size_t>> threads = threads_of_lanes(calls, idle);
  std::vector<size_t> lane_of(calls.threads.size());
  for (size_t lane = 0; lane < threads.size(); lane++) {
    for (const size_t thread : threads[lane]) lane_of[thread] = lane;
  }

  std::vector<std::vector<LaneEntry>> lanes(threads.size());
  for (const analysis::CallProfile::Sample& sample : calls.samples) {
    // A wait is shared among the slots that it spans.
    const Nanos from = offset_of(sample.time);
    const Nanos to = std::max(offset_of(analysis::saturating_add(sample.time, sample.duration)), from + 1);
    uint64_t given = 0;
    for (int64_t slot = from / slot_; given < sample.count; slot++) {
      const Nanos reached = (slot + 1) * slot_;
      const double share = static_cast<double>(reached - from) / static_cast<double>(to - from);
      const uint64_t due =
          reached >= to ? sample.count
                        : static_cast<uint64_t>(std::llround(share * static_cast<double>(sample.count)));
      if (due > given)
        lanes[lane_of[sample.thread]].push_back(
            {static_cast<uint32_t>(slot), tree.place_of(sample.stack), due - given});
      given = due;
    }
  }
  json.key("lanes").open('[');
  for (size_t lane = 0; lane < lanes.size(); lane++) {
    analysis::ThreadIdentity thread = calls.threads[threads[lane][0]];
    const bool is_idle = idle.contains(thread.key());
    if (threads[lane].size() > 1)
      thread = {count_of(threads[lane].size(), is_idle ? "other idle thread" : "other thread")};
    NumberStream samples;
    encode_lane(lanes[lane], samples);
    json.open('{').member("name", printable(thread.name)).member("id", thread.id);
    json.member("process", printable(thread.title_or_name())).member("pid", thread.process_id);
    json.member("isIdle", is_idle).member("filter", filter_of_lane(calls, threads[lane]));
    if (calls.profile.heap) write_snapshots(*calls.profile.heap, thread.process_id, json);
    json.key("samples").raw(samples.text()).close('}');
  }
  json.close(']');
}

}  // namespace nfr::report
