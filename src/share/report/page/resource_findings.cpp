#include <fmt/format.h>

#include "analysis/leaks.hpp"
#include "report/lock_text.hpp"
#include "report/name_fitting.hpp"
#include "report/page/findings.hpp"
#include "report/site_text.hpp"
#include "report/totals.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

constexpr size_t kMaxOfAKind = 2;
constexpr size_t kSiteWidth = 150;

std::string site_text(const analysis::StackStore& stacks, analysis::StackId site) {
  return describe_frames(stacks, stacks.frames_of(site), kSiteWidth);
}

const std::string& function_of_site(const analysis::StackStore& stacks, analysis::StackId site) {
  return stacks.functions[stacks.frames_of(site)[0].function].name;
}

// By how the time compares with the recording's length, and with its CPU time.
std::optional<Finding> weigh_wait(Nanos time, const analysis::Profile& cpu) {
  const Nanos length = cpu.coverage.length();
  if (time < std::max(length / 100, 10 * kMillisecond)) return std::nullopt;
  const bool is_much = time >= length / 10;
  const Nanos cpu_time = cpu.sampled_time > 0 || cpu.samples == 0 ? cpu.sampled_time : length;
  return Finding{.severity = is_much ? Finding::Severity::kWarning : Finding::Severity::kNote,
                 .leads = is_much && time > cpu_time};
}

std::string describe_holder(const analysis::Locks& locks, const analysis::Locks::Lock& lock) {
  if (lock.holders.empty()) return "Who held it was not recorded.";
  const analysis::Locks::Party& holder = lock.holders[0];
  double all = 0;
  for (const analysis::Locks::Party& party : lock.holders) all += static_cast<double>(party.time);
  return fmt::format(
      "For {} of that it was held by {}{}.",
      lock.holders.size() == 1 ? "all" : format_share(static_cast<double>(holder.time), all),
      describe_threads(holder.threads),
      holder.place ? ", and released in " + site_text(locks.stacks(), holder.place->site) : "");
}

}  // namespace

std::vector<Finding> find_leaks(const analysis::Profile& live, const std::string& arguments) {
  constexpr int64_t kMinLeakSamples = 10;
  std::vector<Finding> findings;
  for (const auto& [program, problem] : live.losses.unseen_allocators)
    findings.push_back({Finding::Severity::kWarning, "The allocations of " + program + " could not be seen",
                        std::string(trim(describe_unseen({{program, problem}})))});
  if (live.samples == 0) return findings;
  const analysis::StackStore& stacks = live.heap->stacks();
  const std::vector<analysis::HeapSite> sites = analysis::rank_by_growth(*live.heap);
  const auto describe = [&](const analysis::HeapSite& site) {
    return fmt::format("{} in {} {} live, the oldest for {}. They come from {}.", format_size(site.bytes),
                       count_of(site.blocks, "block"), site.blocks == 1 ? "is" : "are",
                       format_duration(site.oldest), site_text(stacks, site.site));
  };
  size_t growing = 0;
  for (const analysis::HeapSite& site : sites) {
    const double rate = site.growth.bytes_per_second;
    if (growing == kMaxOfAKind || rate == 0 || rate < sites[0].growth.bytes_per_second / 10) break;
    if (site.samples < kMinLeakSamples) continue;
    growing++;
    const std::string& function = function_of_site(stacks, site.site);
    findings.push_back({.severity = Finding::Severity::kWarning,
                        .title = fmt::format("Memory from {} grows by {} a second", short_name(function),
                                             format_size(consumer::to_integer(std::ceil(rate)))),
                        .evidence = describe(site),
                        .command = "nfr view leaks " + arguments,
                        .link = {{analysis::Measure::kLive, function}},
                        .leads = true});
  }
  if (growing > 0) return findings;
  const analysis::HeapSite& largest = *std::ranges::max_element(sites, {}, &analysis::HeapSite::bytes);
  const std::string& function = function_of_site(stacks, largest.site);
  findings.push_back({.title = fmt::format("{} holds {} of the live heap", short_name(function),
                                           format_share(static_cast<double>(largest.bytes),
                                                        static_cast<double>(live.samples))),
                      .evidence = describe(largest) + " No site shows clear growth.",
                      .link = {{analysis::Measure::kLive, function}}});
  return findings;
}

std::vector<Finding> find_contention(const analysis::Locks& locks, const analysis::Profile& cpu,
                                     const std::string& arguments) {
  std::vector<Finding> findings;
  for (const analysis::Locks::Lock& lock : locks.ranked()) {
    std::optional<Finding> finding = weigh_wait(lock.waited, cpu);
    if (!finding || findings.size() == kMaxOfAKind) break;
    const analysis::StackId site = lock.waiters[0].place->site;
    finding->title = fmt::format("{} waited {} for {}", count_of(lock.threads, "thread"),
                                 format_duration(lock.waited), name_of_lock(locks, lock));
    finding->evidence = fmt::format(
        "{} {} of the waiting was in {}.", describe_holder(locks, lock),
        lock.waiters.size() == 1
            ? "All"
            : format_share(static_cast<double>(lock.waiters[0].time), static_cast<double>(lock.waited)),
        site_text(locks.stacks(), site));
    finding->command = "nfr view locks " + arguments;
    finding->link = {analysis::Measure::kLocks, function_of_site(locks.stacks(), site)};
    findings.push_back(std::move(*finding));
  }
  if (weigh_wait(locks.unproven(), cpu))
    findings.push_back(
        {.title = "Some waits may be for locks", .evidence = std::string(trim(describe_unproven(locks)))});
  return findings;
}

std::vector<Finding> find_slow_io(const analysis::SlowIo& io, const analysis::Profile& cpu,
                                  const std::string& arguments) {
  std::vector<Finding> findings;
  for (const analysis::SlowIo::Row& row : io.ranked()) {
    std::optional<Finding> finding = weigh_wait(row.total, cpu);
    if (!finding || findings.size() == kMaxOfAKind) break;
    const analysis::StackId site = row.sites.ranked(io.stacks())[0].site;
    // A thread that waits for its next request looks the same as one that waits for an answer.
    const bool may_be_idle = row.call == "receive";
    if (may_be_idle) finding = Finding();
    finding->title = fmt::format("{} {} {} took {}", row.call,
                                 may_be_idle          ? "from"
                                 : row.call == "send" ? "to"
                                                      : "of",
                                 row.target.empty() ? "an unknown file" : printable(row.target),
                                 format_duration(row.total));
    finding->evidence =
        fmt::format("{}, the longest {}, mostly from {}.{}", count_of(row.durations.size(), "slow call"),
                    format_duration(row.durations.back()), site_text(io.stacks(), site),
                    may_be_idle ? " The thread may only have been idle." : "");
    finding->command = "nfr view io " + arguments;
    finding->link = {analysis::Measure::kIo, function_of_site(io.stacks(), site)};
    findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace nfr::report
