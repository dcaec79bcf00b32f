#include "watch/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "utilities/text.hpp"

namespace nfr::watch {
namespace {

// All of these are in processors.
constexpr double kBusy = 0.75;
constexpr double kHalfBusy = 0.5;
constexpr double kNoticeable = 0.2;
// Shares.
constexpr double kMachineFull = 0.85;
constexpr double kStarvedQueue = 0.45;
constexpr double kThrottledPeriods = 0.1;

struct Candidate {
  ProcessId process;
  std::string label;
  std::string family;
  // On a processor, or waiting for one.
  double demand;
  // It hands out the work, so it is nobody's sibling.
  bool is_master;
};

// The busiest first.
std::vector<Candidate> rank_threads(const Observation& seen) {
  std::vector<Candidate> threads;
  std::map<ProcessId, bool> has_children;
  for (const auto& [id, process] : seen.processes) has_children[process.parent] = true;
  for (const auto& [process_id, process] : seen.processes) {
    for (const auto& [id, thread] : process.threads) {
      threads.push_back({process_id, fmt::format("{} ({})", printable(thread.name), id),
                         without_digits(thread.name), seen.per_second(thread.usage.cpu + thread.usage.queued),
                         id == process_id && (process.threads.size() > 1 || has_children[process_id])});
    }
  }
  std::stable_sort(threads.begin(), threads.end(),
                   [](const Candidate& left, const Candidate& right) { return left.demand > right.demand; });
  return threads;
}

std::string record_command(ProcessId process, bool with_waits) {
  return fmt::format("nfr record -p {} -d 30s{} && nfr report {}recording.jfr", process,
                     with_waits ? " --wall" : "", with_waits ? "--wall " : "");
}

}  // namespace

Verdict judge(const Observation& seen, ProcessId root) {
  const auto cpu_of = [](const auto& entry) { return entry.second.cpu; };
  if (root == 0 && !seen.processes.empty())
    root = std::ranges::max_element(seen.processes, {}, cpu_of)->first;
  Usage all;
  for (const auto& [id, process] : seen.processes) all.add(process.usage());
  const double cpu = seen.per_second(seen.cpu);
  const double queued = seen.per_second(all.queued);
  const double disk = seen.per_second(all.disk_wait);
  const bool fills_machine = cpu >= kMachineFull * seen.processors;
  const std::string used = fmt::format("{:.0f}% CPU of {:.0f}%", 100 * cpu, 100 * seen.processors);

  if (seen.throttled_periods > 1 &&
      static_cast<double>(seen.throttled_periods) >= kThrottledPeriods * static_cast<double>(seen.periods) &&
      queued >= kNoticeable / 2) {
    return {"starved",
            fmt::format("Throttled: the container used up its CPU quota in {} of {} periods. Raise its "
                        "limit, or use less.",
                        seen.throttled_periods, seen.periods),
            record_command(root, false)};
  }
  if (queued >= kNoticeable && queued >= kStarvedQueue * (cpu + queued) && !fills_machine) {
    return {"starved",
            fmt::format("Starved: with {}, its threads spent {:.0f}% of their ready time waiting for a "
                        "processor. Others have it, or it is pinned to too few.",
                        used, 100 * queued / (cpu + queued)),
            "ps -eo pcpu,psr,pid,comm --sort=-pcpu | head"};
  }
  if (disk >= kNoticeable && disk > cpu)
    return {
        "disk",
        fmt::format("Waiting on disk: on average {:.1f} threads were in an uninterruptible wait, with {}.",
                    disk, used),
        record_command(root, true)};

  const std::vector<Candidate> threads = rank_threads(seen);
  const auto busy =
      std::ranges::count_if(threads, [](const Candidate& thread) { return thread.demand >= kBusy; });
  const auto demand_of = [&](size_t rank) { return rank < threads.size() ? threads[rank].demand : 0; };
  if (busy == 1 && demand_of(1) < kHalfBusy) {
    return {"one-hot",
            fmt::format("One worker is hot: {} was running {:.0f}% of the time, and no other more than "
                        "{:.0f}%. More processors will not help it.",
                        threads[0].label, 100 * std::min(demand_of(0), 1.0), 100 * demand_of(1)),
            record_command(threads[0].process, false)};
  }
  const bool has_spare_sibling = std::ranges::any_of(threads, [&](const Candidate& thread) {
    return thread.family == threads[0].family && !thread.is_master && thread.demand < kHalfBusy;
  });
  if (fills_machine || (busy > 1 && !has_spare_sibling))
    return {"saturated",
            fmt::format("Saturated: {}, with {}.",
                        fills_machine ? "the processors are full" : "all workers are busy", used),
            record_command(root, false)};
  if (demand_of(0) < kHalfBusy && cpu < kHalfBusy * seen.processors && disk < kNoticeable) {
    return {"idle",
            fmt::format("Idle with headroom: {}, and no thread is busy. If it is slow, the time is spent "
                        "elsewhere: in a lock, a peer or the client.",
                        used),
            record_command(root, true)};
  }
  return {"mixed",
          fmt::format(
              "Mixed: {}, and the busiest thread was running {:.0f}% of the time. No one limit stands out.",
              used, 100 * std::min(demand_of(0), 1.0)),
          record_command(root, true)};
}

}  // namespace nfr::watch
