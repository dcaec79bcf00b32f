#pragma once

#include <functional>
#include <string>

#include "runtime/ids.hpp"
#include "utilities/hash_map.hpp"
#include "utilities/time.hpp"

namespace nfr::os {

// Of the text of /proc/PID/cgroup: the group of version 2, or else the one that systemd keeps in version 1.
std::string parse_control_group(std::string_view membership);
// Of the directory itself and of each below it, with its inode number, which is the group's id.
void for_each_control_group(const std::string& directory,
                            const std::function<void(const std::string&, uint64_t)>& visit);

// The hierarchy of version 2, as far as it is mounted here.
class CgroupTree {
 public:
  // From the text of /proc/self/mountinfo.
  explicit CgroupTree(std::string_view mounts);

  // Empty if it is not mounted, or only a part of it that lacks the group.
  std::string directory_of(std::string_view group) const;
  // Empty if the directory is none of this mount's.
  std::string group_at(std::string_view directory) const;
  // As ProcessSet::control_group_of_sample. Only the groups from `directory` down are searched.
  std::string find(uint64_t id, ProcessId process, const std::string& directory);

 private:
  std::string mount_point_;
  // The group that is mounted; empty for the topmost.
  std::string root_;
  HashMap<uint64_t, std::string> groups_by_id_;
  Nanos next_search_ = 0;
};

}  // namespace nfr::os
