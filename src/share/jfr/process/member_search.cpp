#include "jfr/process/member_search.hpp"

#include <set>

#include "jfr/process/pace.hpp"
#include "utilities/glob.hpp"

namespace nfr::jfr {
namespace {

// Each once, and after its parent.
std::vector<ProcessId> with_descendants(const std::vector<ProcessId>& tops) {
  if (tops.empty()) return {};
  std::multimap<ProcessId, ProcessId> children;
  for (const ProcessId id : os::all_processes()) {
    if (id != os::own_process_id()) children.emplace(os::parent_of(id).value_or(0), id);
  }
  std::vector<ProcessId> found;
  std::set<ProcessId> below;
  const auto descend = [&](std::vector<ProcessId> from) {
    found = std::move(from);
    below.clear();
    for (size_t next = 0; next < found.size(); next++) {
      for (auto [child, end] = children.equal_range(found[next]); child != end; ++child) {
        if (below.insert(child->second).second) found.push_back(child->second);
      }
    }
  };
  descend(tops);
  std::set<ProcessId> outermost(tops.begin(), tops.end());
  std::erase_if(outermost, [&](ProcessId id) { return below.contains(id); });
  descend({outermost.begin(), outermost.end()});
  return found;
}

}  // namespace

bool MemberSearch::is_named(ProcessId id) const {
  const Result<os::ProcessDescription> description = os::describe_process(id);
  const std::string own_name = description ? os::thread_name(id, id) : "";
  return description && std::ranges::any_of(request_.names, [&](const std::string& glob) {
           return matches_glob(glob, description->name) || matches_glob(glob, own_name);
         });
}

std::vector<ProcessId> MemberSearch::find_named(const ProcessTable& table) {
  std::vector<ProcessId> named;
  HashMap<uint64_t, Nanos> others;
  for (const ProcessId id : os::all_processes()) {
    if (table.contains(id) || id == os::own_process_id()) continue;
    const Nanos cpu = os::cpu_clock(id).value_or(-1);
    const auto known = passed_over_.find(static_cast<uint64_t>(id));
    if ((known == passed_over_.end() || known->second != cpu) && is_named(id)) {
      named.push_back(id);
    } else {
      others[static_cast<uint64_t>(id)] = cpu;
    }
  }
  passed_over_ = std::move(others);
  return named;
}

std::vector<ProcessId> MemberSearch::find(const ProcessTable& table) {
  constexpr int kPauseToSearch = 100;
  const Pace pace;
  std::vector<ProcessId> found = std::exchange(request_.processes, {});
  if (!request_.names.empty()) std::ranges::copy(find_named(table), std::back_inserter(found));
  found = whole_ != nullptr ? whole_->members() : with_descendants(found);
  std::erase_if(found, [&](ProcessId id) { return table.contains(id) || id == os::own_process_id(); });
  next_search_ = whole_ == nullptr && request_.names.empty()
                     ? kForever
                     : pace.next_time(kPauseToSearch, 50 * kMillisecond, 2 * kSecond);
  return found;
}

}  // namespace nfr::jfr
