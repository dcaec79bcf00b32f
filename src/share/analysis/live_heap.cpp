#include "analysis/live_heap.hpp"

#include "analysis/saturating.hpp"
#include "analysis/selection.hpp"

namespace nfr::analysis {
namespace {

constexpr size_t kMaxHeapText = 400;

// Small enough that no sum overflows.
int64_t heap_amount(const consumer::Datum& event, std::string_view field) {
  return std::clamp<int64_t>(event[field].integer(), 0, int64_t{1} << 56);
}

void join_ages(LiveHeap::Snapshot& snapshot) {
  std::map<StackId, LiveHeap::Row> sums;
  for (const LiveHeap::Row& row : snapshot.rows) {
    LiveHeap::Row& sum = sums[row.stack];
    sum = {row.stack, saturating_add(sum.bytes, row.bytes), saturating_add(sum.blocks, row.blocks),
           saturating_add(sum.samples, row.samples)};
  }
  snapshot.rows.clear();
  for (const auto& [stack, sum] : sums) snapshot.rows.push_back(sum);
  snapshot.rows.shrink_to_fit();
  snapshot.has_ages = false;
}

}  // namespace

void find_heap_problems(const consumer::Chunk& chunk, const Filter& filter, HeapProblems& problems) {
  constexpr size_t kMaxProblems = 8;
  // A window may hold no snapshot, and lack the allocations all the same.
  const Filter by_process{.processes = filter.processes, .places = filter.places};
  ChunkFilter picker(by_process, chunk);
  for_each_event_of(chunk, "nfr.HeapSummary", [&](const consumer::Datum& event) {
    const std::string problem = event["problem"].text(kMaxHeapText);
    if (!problem.empty() && problems.size() < kMaxProblems && picker.accepts(*event.type(), event.bytes()))
      problems[event["program"].text(kMaxHeapText)] = problem;
  });
}

void LiveHeap::add_summary(const consumer::Datum& event, const ThreadIdentity& thread) {
  const Nanos time = event["startTime"].time().in_nanos();
  std::vector<Process*>& runs = runs_[thread.process_id];
  if (!runs.empty() && time < runs.back()->snapshots.back().time) return;
  // A second snapshot of one instant could not be told from the first.
  if (runs.empty() || time > runs.back()->snapshots.back().time) {
    // A crash may be told twice, but a program that has started anew has been tracked for less.
    if (runs.empty() || heap_amount(event, "tracked") < runs.back()->tracked || runs.back()->end == "exec" ||
        runs.back()->end == "exit") {
      if (!runs.empty()) runs.back()->counts_until = std::min(runs.back()->counts_until, time);
      runs.push_back(&processes_.emplace_back());
    }
    runs.back()->snapshots.push_back({time});
  }
  Process& process = *runs.back();
  process.thread = thread;
  process.tracked = heap_amount(event, "tracked");
  process.sample_bytes = heap_amount(event, "sampleBytes");
  process.end = event["end"].text(kMaxHeapText);
  process.counts_until = process.end == "exec"   ? consumer::wrapping_subtract(time, 1)
                         : process.end == "exit" ? saturating_add(time, kExitGrace)
                                                 : INT64_MAX;
}

LiveHeap::Snapshot* LiveHeap::find_snapshot(int64_t process_id, Nanos time) {
  const auto runs = runs_.find(process_id);
  for (size_t at = runs != runs_.end() ? runs->second.size() : 0; at-- > 0;) {
    std::vector<Snapshot>& snapshots = runs->second[at]->snapshots;
    const auto found = std::ranges::lower_bound(snapshots, time, {}, &Snapshot::time);
    if (found != snapshots.end() && found->time == time) return &*found;
    if (found != snapshots.begin()) break;
  }
  return nullptr;
}

void LiveHeap::forget_detail(Process& process) const {
  std::vector<Snapshot>& snapshots = process.snapshots;
  if (snapshots.size() > 2 * history_ + 1) {
    const auto time_of = [](const Snapshot& snapshot) { return static_cast<double>(snapshot.time); };
    const double step =
        (time_of(snapshots.back()) - time_of(snapshots.front())) / static_cast<double>(history_ + 1);
    std::vector<Snapshot> kept;
    for (Snapshot& snapshot : snapshots) {
      if (&snapshot == &snapshots.back() ||
          (history_ > 0 && (kept.empty() || time_of(snapshot) - time_of(kept.back()) >= step)))
        kept.push_back(std::move(snapshot));
    }
    snapshots = std::move(kept);
  }
  for (size_t at = snapshots.size() - 1; at-- > 0 && snapshots[at].has_ages;) join_ages(snapshots[at]);
  if (history_ == 0 && process.counts_until < coverage_.to) snapshots.back().rows = {};
}

Status LiveHeap::add(const consumer::Chunk& chunk) {
  coverage_.add(chunk, filter_);
  const ThreadNamer namer(chunk);
  const Filter outer = filter_.by_time_and_process();
  ChunkFilter picks_snapshot(outer, chunk);
  // One that waited for names is written after a later one.
  std::multimap<Nanos, consumer::Datum> summaries;
  for_each_event_of(chunk, "nfr.HeapSummary", [&](const consumer::Datum& event) {
    if (picks_snapshot.accepts(*event.type(), event.bytes()))
      summaries.emplace(event["startTime"].time().in_nanos(), event);
  });
  for (const auto& [time, event] : summaries) add_summary(event, namer.identify(event["eventThread"]));
  for (auto& [key, early] : std::exchange(unannounced_, {})) {
    if (Snapshot* snapshot = find_snapshot(key.first, key.second)) *snapshot = std::move(early);
  }
  const Filter inner{
      .includes = filter_.includes, .excludes = filter_.excludes, .shows_native = filter_.shows_native};
  ChunkFilter picks_row(inner, chunk);
  StackStore::Reader reader(stacks_, chunk, filter_);
  for_each_event_of(chunk, "nfr.LiveHeap", [&](const consumer::Datum& event) {
    if (!picks_snapshot.accepts(*event.type(), event.bytes())) return;
    const std::pair key(event["eventThread"]["osProcessId"].integer(), event["startTime"].time().in_nanos());
    Snapshot* snapshot = find_snapshot(key.first, key.second);
    if (snapshot == nullptr) snapshot = &unannounced_.try_emplace(key, Snapshot{key.second}).first->second;
    const int64_t bytes = heap_amount(event, "bytes");
    if (!picks_row.accepts(*event.type(), event.bytes())) {
      snapshot->filtered_bytes = saturating_add(snapshot->filtered_bytes, bytes);
      return;
    }
    const Nanos oldest = heap_amount(event, "oldest");
    snapshot->rows.push_back({reader.stack_of(event), bytes, heap_amount(event, "blocks"),
                              std::max<int64_t>(heap_amount(event, "samples"), 1), oldest,
                              std::min(heap_amount(event, "youngest"), oldest)});
  });
  for (Process& process : processes_) forget_detail(process);
  return picks_row.status() ? reader.status() : picks_row.status();
}

std::vector<const LiveHeap::Process*> LiveHeap::current() const {
  std::vector<const Process*> found;
  for (const auto& [id, runs] : runs_) {
    if (runs.back()->end != "exec" && runs.back()->counts_until >= coverage_.to) found.push_back(runs.back());
  }
  return found;
}

}  // namespace nfr::analysis
