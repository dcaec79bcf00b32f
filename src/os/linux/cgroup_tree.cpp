#include "linux/cgroup_tree.hpp"

#include <dirent.h>

#include <memory>

#include "runtime/host/mapped_file.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/process_set.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

bool is_at_or_below(std::string_view path, std::string_view top) {
  return path.starts_with(top) && (path.size() == top.size() || path[top.size()] == '/');
}

}  // namespace

std::string parse_control_group(std::string_view membership) {
  constexpr std::string_view kOfSystemd = ":name=systemd:";
  std::string_view unified;
  std::string_view of_systemd;
  for (const std::string_view line : split(membership, "\n")) {
    const std::string_view rest = line.substr(std::min(line.find(':'), line.size()));
    if (line.starts_with("0::")) unified = line.substr(3);
    if (rest.starts_with(kOfSystemd)) of_systemd = rest.substr(kOfSystemd.size());
  }
  return std::string(unified.size() > 1 || of_systemd.empty() ? unified : of_systemd);
}

// Not by recursion: a user who has been given a group chooses how deep it goes.
void for_each_control_group(const std::string& directory,
                            const std::function<void(const std::string&, uint64_t)>& visit) {
  std::vector<std::pair<std::string, uint64_t>> pending{{directory, file_number(directory).value_or(0)}};
  while (!pending.empty()) {
    const auto [path, id] = std::move(pending.back());
    pending.pop_back();
    visit(path, id);
    DIR* listing = opendir(path.c_str());
    if (listing == nullptr) continue;
    const std::shared_ptr<DIR> closer(listing, closedir);
    while (const dirent* entry = readdir(listing)) {
      const std::string_view name = entry->d_name;
      if (entry->d_type == DT_DIR && name != "." && name != "..")
        pending.emplace_back(path + '/' + entry->d_name, entry->d_ino);
    }
  }
}

CgroupTree::CgroupTree(std::string_view mounts) {
  for (const std::string_view mount : split(mounts, "\n")) {
    // ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS
    const std::vector<std::string_view> words = split(mount, " ");
    if (words.size() < 10 || words[words.size() - 3] != "cgroup2") continue;
    // A container that has been given the host's tree sees its top above its own.
    const std::string_view root = words[3] == "/" || words[3].starts_with("/..") ? "" : words[3];
    if (!mount_point_.empty() && root.size() > root_.size()) continue;
    mount_point_ = words[4];
    root_ = root;
  }
}

std::string CgroupTree::directory_of(std::string_view group) const {
  if (mount_point_.empty() || !is_at_or_below(group, root_)) return "";
  return mount_point_ + std::string(group == "/" ? "" : group.substr(root_.size()));
}

std::string CgroupTree::group_at(std::string_view directory) const {
  if (mount_point_.empty() || !is_at_or_below(directory, mount_point_)) return "";
  const std::string group = root_ + std::string(directory.substr(mount_point_.size()));
  return group.empty() ? "/" : group;
}

std::string CgroupTree::find(uint64_t id, ProcessId process, const std::string& directory) {
  constexpr size_t kMaxKnownGroups = 16384;
  constexpr Nanos kPauseToSearch = 1000;
  if (const auto known = groups_by_id_.find(id); known != groups_by_id_.end()) return known->second;
  std::string present = control_group_of(process);
  // The topmost group has the id 1, and under version 1 of cgroups it holds everything.
  if (id <= 1 || directory.empty()) return present;
  if (groups_by_id_.size() >= kMaxKnownGroups) groups_by_id_.clear();
  if (!present.empty() && file_number(directory_of(present)).value_or(0) == id)
    return groups_by_id_[id] = present;
  const Nanos start = monotonic_time();
  if (start < next_search_) return present;
  for_each_control_group(directory, [&](const std::string& path, uint64_t found) {
    if (found == id || groups_by_id_.size() < kMaxKnownGroups / 2) groups_by_id_[found] = group_at(path);
  });
  next_search_ = start + (monotonic_time() - start) * kPauseToSearch;
  const auto found = groups_by_id_.find(id);
  return found != groups_by_id_.end() ? found->second : present;
}

}  // namespace nfr::os
