#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/machine/container.hpp"

namespace nfr::os {

// A process's control groups, of version 1, version 2, or some of each.
class ControlGroups : public Container {
 public:
  // From the text of /proc/PID/cgroup and /proc/self/mountinfo.
  ControlGroups(std::string_view membership, std::string_view mounts);

  bool empty() const { return groups_.empty(); }
  ContainerLimits limits() const override;
  ContainerUsage usage() const override;
  int64_t memory_kills() const override;

 private:
  struct Group {
    std::string mount_point;
    std::string directory;
  };

  bool is_version_1(const std::string& controller) const { return groups_.contains(controller); }
  const Group* group_of(const std::string& controller) const;
  std::string read(const std::string& controller, std::string_view file) const;
  // The group's directory and those above it, whose limits bind it too.
  std::vector<std::string> lineage(const std::string& controller) const;
  int64_t tightest(const std::string& controller, std::string_view file) const;
  void read_cpu_limits(ContainerLimits& limits) const;

  // By controller; version 2's one hierarchy is under "".
  std::map<std::string, Group> groups_;
};

}  // namespace nfr::os
