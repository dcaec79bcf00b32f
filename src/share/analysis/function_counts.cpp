#include "analysis/function_counts.hpp"

#include <algorithm>
#include <tuple>

namespace nfr::analysis {

void FunctionCounts::add(std::span<const FunctionId> frames, uint64_t count) {
  const uint64_t stack = ++stacks_;
  std::span<Entry> entries = entries_;
  for (const FunctionId function : frames) {
    if (function >= entries.size()) [[unlikely]] {
      entries_.resize(function + 1);
      entries = entries_;
    }
    Entry& entry = entries[function];
    // Without a branch, since recursion cannot be predicted.
    entry.total += count & -uint64_t{entry.last_stack != stack};
    entry.last_stack = stack;
  }
  if (!frames.empty()) entries_[frames[0]].self += count;
}

std::vector<FunctionCount> FunctionCounts::ranked(const FunctionTable& functions) const {
  std::vector<FunctionCount> counts;
  for (FunctionId id = 0; id < entries_.size(); id++) {
    if (entries_[id].total > 0 && id != FunctionTable::kTruncated)
      counts.push_back({id, entries_[id].self, entries_[id].total});
  }
  std::sort(counts.begin(), counts.end(), [&](const FunctionCount& left, const FunctionCount& right) {
    return std::tie(right.self, right.total, functions[left.function]) <
           std::tie(left.self, left.total, functions[right.function]);
  });
  return counts;
}

}  // namespace nfr::analysis
