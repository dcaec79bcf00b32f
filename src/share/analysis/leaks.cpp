#include "analysis/leaks.hpp"

#include "analysis/saturating.hpp"

namespace nfr::analysis {
namespace {

struct SiteInProcess {
  std::vector<LiveHeap::Row> rows;
  std::vector<HeapReading> history;
};

std::map<StackId, SiteInProcess> sites_of(const LiveHeap::Process& process, const StackStore& stacks) {
  std::map<StackId, SiteInProcess> sites;
  for (const LiveHeap::Row& row : process.snapshots.back().rows)
    sites[stacks.site_of(row.stack)].rows.push_back(row);
  for (const LiveHeap::Snapshot& snapshot : process.snapshots) {
    for (auto& [id, site] : sites) site.history.push_back({snapshot.time});
    for (const LiveHeap::Row& row : snapshot.rows) {
      if (const auto site = sites.find(stacks.site_of(row.stack)); site != sites.end())
        site->second.history.back().bytes += static_cast<double>(row.bytes);
    }
  }
  return sites;
}

}  // namespace

std::vector<HeapSite> rank_by_growth(const LiveHeap& heap) {
  // Forked workers leak alike, so they share a row.
  std::map<std::pair<std::string, StackId>, std::pair<HeapSite, SiteTally>> sums;
  for (const LiveHeap::Process* process : heap.current()) {
    for (const auto& [id, site] : sites_of(*process, heap.stacks())) {
      auto& [sum, stacks] = sums[{process->thread.process_name, id}];
      sum.site = id;
      sum.program = process->thread.process_name;
      sum.process_ids.push_back(process->thread.process_id);
      for (const LiveHeap::Row& row : site.rows) {
        sum.bytes = saturating_add(sum.bytes, row.bytes);
        sum.blocks = saturating_add(sum.blocks, row.blocks);
        sum.samples = saturating_add(sum.samples, row.samples);
        sum.oldest = std::max(sum.oldest, row.oldest);
        sum.youngest = std::min(sum.youngest, row.youngest);
        stacks.add(row.stack, row.bytes);
      }
      const Growth growth = estimate_growth(site.rows, process->tracked, site.history);
      sum.growth = {sum.growth.bytes_per_second + growth.bytes_per_second,
                    std::max(sum.growth.basis, growth.basis)};
    }
  }
  std::vector<HeapSite> sites;
  for (auto& [key, sum] : sums) {
    sum.first.stack = sum.second.ranked(heap.stacks()).front().stack;
    sites.push_back(std::move(sum.first));
  }
  std::ranges::stable_sort(sites, std::greater<>(), [](const HeapSite& site) {
    return std::pair(site.growth.bytes_per_second, site.bytes);
  });
  return sites;
}

}  // namespace nfr::analysis
