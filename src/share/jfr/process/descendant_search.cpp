#include "jfr/process/descendant_search.hpp"

#include <algorithm>
#include <map>

#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"

namespace nfr::jfr {

DescendantSearch::DescendantSearch() : listed_(os::all_processes()) { std::ranges::sort(listed_); }

std::vector<ProcessId> DescendantSearch::find(const std::function<bool(ProcessId)>& is_known) {
  const Nanos now = os::monotonic_time();
  const uint64_t creations = os::creation_count().value_or(static_cast<uint64_t>(now));
  if (!gate_.is_due(creations)) return {};
  gate_.on_search(creations, now);
  std::vector<ProcessId> all = os::all_processes();
  std::ranges::sort(all);
  std::vector<ProcessId> found;
  std::multimap<ProcessId, ProcessId> other_children;
  for (const ProcessId id : all) {
    if (std::ranges::binary_search(listed_, id) || is_known(id)) continue;
    const ProcessId parent = os::parent_of(id).value_or(0);
    if (is_known(parent)) {
      found.push_back(id);
    } else {
      other_children.emplace(parent, id);
    }
  }
  listed_ = std::move(all);
  for (size_t at = 0; at < found.size(); at++) {
    for (auto [child, end] = other_children.equal_range(found[at]); child != end; ++child)
      found.push_back(child->second);
  }
  return found;
}

}  // namespace nfr::jfr
