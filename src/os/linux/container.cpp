#include <unistd.h>

#include <algorithm>

#include "linux/cgroup.hpp"
#include "linux/procfs.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

// Version 1 says "unlimited" with a number near the largest, version 2 with "max".
int64_t to_limit(std::string_view text) {
  const int64_t value = parse_number<int64_t>(trim(text)).value_or(-1);
  return value >= int64_t{1} << 62 ? -1 : value;
}

int64_t scaled(int64_t value, int64_t unit) { return value < 0 ? -1 : value * unit; }
int64_t sum(int64_t first, int64_t second) { return first < 0 || second < 0 ? -1 : first + second; }

bool lists(std::string_view comma_separated, std::string_view name) {
  const std::vector<std::string_view> names = split(comma_separated, ",");
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

ControlGroups::ControlGroups(std::string_view membership, std::string_view mounts) {
  for (const std::string_view line : split(membership, "\n")) {
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    const std::string_view controllers = line.substr(first + 1, second - first - 1);
    const std::string_view path = line.substr(second + 1);

    for (const std::string_view mount : split(mounts, "\n")) {
      // ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS
      const std::vector<std::string_view> words = split(mount, " ");
      if (words.size() < 10 || words[words.size() - 3] != (controllers.empty() ? "cgroup2" : "cgroup"))
        continue;
      const std::string_view root = words[3] == "/" ? "" : words[3];
      if (!path.starts_with(root) || (path.size() > root.size() && path[root.size()] != '/')) continue;
      const std::string_view below = path == "/" ? "" : path.substr(root.size());
      const Group group{std::string(words[4]), std::string(words[4]) + std::string(below)};
      if (controllers.empty()) groups_.emplace("", group);
      for (const std::string_view controller : {"cpu", "cpuacct", "cpuset", "memory"}) {
        if (lists(controllers, controller) && lists(words.back(), controller))
          groups_.emplace(controller, group);
      }
    }
  }
}

const ControlGroups::Group* ControlGroups::group_of(const std::string& controller) const {
  const auto found = groups_.find(is_version_1(controller) ? controller : "");
  return found == groups_.end() ? nullptr : &found->second;
}

std::string ControlGroups::read(const std::string& controller, std::string_view file) const {
  const Group* group = group_of(controller);
  return group == nullptr ? "" : read_system_file(group->directory + "/" + std::string(file));
}

std::vector<std::string> ControlGroups::lineage(const std::string& controller) const {
  std::vector<std::string> directories;
  const Group* group = group_of(controller);
  if (group == nullptr) return directories;
  std::string directory = group->directory;
  for (; directory.size() > group->mount_point.size(); directory.resize(directory.rfind('/'))) {
    directories.push_back(directory + "/");
  }
  directories.push_back(group->mount_point + "/");
  return directories;
}

int64_t ControlGroups::tightest(const std::string& controller, std::string_view file) const {
  int64_t least = -1;
  for (const std::string& directory : lineage(controller)) {
    const int64_t limit = to_limit(read_system_file(directory + std::string(file)));
    if (limit >= 0 && (least < 0 || limit < least)) least = limit;
  }
  return least;
}

void ControlGroups::read_cpu_limits(ContainerLimits& limits) const {
  const bool old = is_version_1("cpu");
  for (const std::string& directory : lineage("cpu")) {
    const std::string text = old ? read_system_file(directory + "cpu.cfs_quota_us") +
                                       read_system_file(directory + "cpu.cfs_period_us")
                                 : read_system_file(directory + "cpu.max");
    const std::vector<std::string_view> words = split(text, " \n");
    if (words.size() != 2) continue;
    const Nanos quota = scaled(to_limit(words[0]), kMicrosecond);
    const Nanos period = scaled(to_limit(words[1]), kMicrosecond);
    const auto cpus = [](Nanos of, Nanos in) { return static_cast<double>(of) / static_cast<double>(in); };
    const bool tighter = quota > 0 && (limits.cpu_quota < 0 ||
                                       cpus(quota, period) < cpus(limits.cpu_quota, limits.cpu_period));
    if (period <= 0 || (limits.cpu_period > 0 && !tighter)) continue;
    limits.cpu_quota = quota;
    limits.cpu_period = period;
  }
  limits.cpu_shares = to_limit(read("cpu", old ? "cpu.shares" : "cpu.weight"));

  const size_t allowed = parse_cpu_list(read("cpuset", is_version_1("cpuset") ? "cpuset.effective_cpus"
                                                                              : "cpuset.cpus.effective"))
                             .size();
  limits.effective_cpus = allowed > 0 ? static_cast<int64_t>(allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  if (limits.cpu_quota > 0) {
    limits.effective_cpus =
        std::min(limits.effective_cpus, (limits.cpu_quota + limits.cpu_period - 1) / limits.cpu_period);
  }
}

ContainerLimits ControlGroups::limits() const {
  ContainerLimits limits;
  limits.type = is_version_1("cpu") || is_version_1("memory") ? "cgroupv1" : "cgroupv2";
  read_cpu_limits(limits);
  if (is_version_1("memory")) {
    limits.memory_soft_limit = tightest("memory", "memory.soft_limit_in_bytes");
    limits.memory_limit = tightest("memory", "memory.limit_in_bytes");
    limits.memory_and_swap_limit = tightest("memory", "memory.memsw.limit_in_bytes");
  } else {
    limits.memory_soft_limit = tightest("memory", "memory.high");
    limits.memory_limit = tightest("memory", "memory.max");
    limits.memory_and_swap_limit = sum(limits.memory_limit, tightest("memory", "memory.swap.max"));
  }
  return limits;
}

ContainerUsage ControlGroups::usage() const {
  const auto value = [](const std::string& text, std::string_view key, int64_t unit = 1) {
    return scaled(number_of_line(text, key).value_or(-1), unit);
  };
  ContainerUsage usage;
  const std::string cpu = read("cpu", "cpu.stat");
  usage.elapsed_slices = value(cpu, "nr_periods");
  usage.throttled_slices = value(cpu, "nr_throttled");
  usage.throttled =
      is_version_1("cpu") ? value(cpu, "throttled_time") : value(cpu, "throttled_usec", kMicrosecond);
  if (is_version_1("cpuacct")) {
    usage.cpu = to_limit(read("cpuacct", "cpuacct.usage"));
    usage.cpu_user = to_limit(read("cpuacct", "cpuacct.usage_user"));
    usage.cpu_system = to_limit(read("cpuacct", "cpuacct.usage_sys"));
  } else {
    usage.cpu = value(cpu, "usage_usec", kMicrosecond);
    usage.cpu_user = value(cpu, "user_usec", kMicrosecond);
    usage.cpu_system = value(cpu, "system_usec", kMicrosecond);
  }
  if (is_version_1("memory")) {
    usage.memory = to_limit(read("memory", "memory.usage_in_bytes"));
    usage.memory_and_swap = to_limit(read("memory", "memory.memsw.usage_in_bytes"));
    usage.memory_failures = to_limit(read("memory", "memory.failcnt"));
  } else {
    usage.memory = to_limit(read("memory", "memory.current"));
    usage.memory_and_swap = sum(usage.memory, to_limit(read("memory", "memory.swap.current")));
    usage.memory_failures = value(read("memory", "memory.events"), "max");
  }
  return usage;
}

int64_t ControlGroups::memory_kills() const {
  const std::string events = read("memory", is_version_1("memory") ? "memory.oom_control" : "memory.events");
  // The root group of version 2 keeps no count of its own.
  return number_of_line(events.empty() ? read_system_file("/proc/vmstat") : events, "oom_kill").value_or(0);
}

Result<std::unique_ptr<Container>> container_of(ProcessId process) {
  auto groups = std::make_unique<ControlGroups>(read_system_file(proc_path(process, "cgroup")),
                                                read_system_file("/proc/self/mountinfo"));
  if (groups->empty()) return Error{"the process is in no control group"};
  return groups;
}

}  // namespace nfr::os
