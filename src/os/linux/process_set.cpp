#include "runtime/process/process_set.hpp"

#include <linux/capability.h>

#include <algorithm>
#include <filesystem>

#include "linux/cgroup.hpp"
#include "linux/cgroup_tree.hpp"
#include "linux/file_rights.hpp"
#include "linux/processor_sampler.hpp"
#include "linux/procfs.hpp"
#include "runtime/machine/clock.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::os {
namespace {

std::string own_mounts() { return read_system_file("/proc/self/mountinfo"); }

// What the machine and a group have in common.
class KernelSet : public ProcessSet {
 public:
  KernelSet(CgroupTree tree, std::string directory, Descriptor group)
      : tree_(std::move(tree)), directory_(std::move(directory)), group_(std::move(group)) {}

  Result<std::unique_ptr<ProcessorSampler>> open_sampler(Nanos interval) const final {
    return open_processor_sampler(interval, group_);
  }

  std::string lack_of_rights() const final {
    const auto has = [](int capability) { return (FileRights::own().capabilities >> capability & 1) != 0; };
    std::vector<std::string_view> lacking;
    if (!has(CAP_SYS_PTRACE)) lacking.emplace_back("CAP_SYS_PTRACE");
    if (!has(CAP_DAC_READ_SEARCH) && !has(CAP_DAC_OVERRIDE)) lacking.emplace_back("CAP_DAC_READ_SEARCH");
    if (lacking.empty()) return "";
    return "nfr lacks " + join(lacking, " and ") + ", so other users' processes may have no names or callers";
  }

  std::string control_group_of_sample(uint64_t id, ProcessId process) final {
    return tree_.find(id, process, directory_);
  }

 protected:
  const std::string& directory() const { return directory_; }
  const CgroupTree& tree() const { return tree_; }
  // Through the descriptor, since a later group may have the same name.
  std::string own_directory() const { return descriptor_path(group_.get()) + "/."; }

 private:
  CgroupTree tree_;
  std::string directory_;
  Descriptor group_;
};

class WholeMachine final : public KernelSet {
 public:
  explicit WholeMachine(const CgroupTree& tree) : KernelSet(tree, tree.directory_of("/"), Descriptor()) {}

  std::vector<ProcessId> members() const override {
    std::vector<ProcessId> all = all_processes();
    std::ranges::sort(all);
    return all;
  }

  CpuTimes cpu_times() override {
    const std::string text = read_system_file("/proc/stat");
    const std::vector<std::string_view> words = split(value_of_line(text, "cpu").value_or(""), " ");
    const auto time = [&](size_t at) {
      return parse_number<Nanos>(at < words.size() ? words[at] : "").value_or(0) *
             (kSecond / sysconf(_SC_CLK_TCK));
    };
    // user nice system idle iowait irq softirq
    return {time(0) + time(1), time(2) + time(5) + time(6)};
  }

  uint64_t resident_size() override {
    const std::string text = read_system_file("/proc/meminfo");
    return static_cast<uint64_t>(number_of_line(text, "AnonPages").value_or(0) +
                                 number_of_line(text, "Mapped").value_or(0)) *
           kKilobyte;
  }

  std::unique_ptr<Container> container() const override { return nullptr; }
  bool has_exact_times() const override { return false; }
  bool exists() const override { return true; }
};

class OneGroup final : public KernelSet {
 public:
  using KernelSet::KernelSet;

  std::vector<ProcessId> members() const override {
    std::vector<ProcessId> all;
    for_each_control_group(own_directory(), [&](const std::string& path, uint64_t) {
      const std::string text = read_system_file(path + "/cgroup.procs");
      // Those outside the recorder's namespace are listed as 0.
      for (const std::string_view line : split(text, "\n")) {
        if (const ProcessId id = parse_number<ProcessId>(line).value_or(0); id > 0) all.push_back(id);
      }
    });
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
  }

  CpuTimes cpu_times() override {
    const std::string text = read("cpu.stat");
    if (const std::optional<int64_t> all = number_of_line(text, "usage_usec")) {
      const int64_t system = std::min(number_of_line(text, "system_usec").value_or(0), *all);
      times_ = {(*all - system) * kMicrosecond, system * kMicrosecond};
    }
    return times_;
  }

  // A group without the memory controller has to be added up, which gets a small share of the time.
  uint64_t resident_size() override {
    constexpr Nanos kPauseToSum = 5000;
    const std::string text = read("memory.stat");
    if (const std::optional<int64_t> anonymous = number_of_line(text, "anon "))
      return static_cast<uint64_t>(*anonymous + number_of_line(text, "file_mapped").value_or(0));
    const Nanos start = monotonic_time();
    if (start < next_sum_) return sum_;
    uint64_t largest_of_files = sum_ = 0;
    for (const ProcessId id : members()) {
      const ResidentSet resident = resident_set(id).value_or({});
      sum_ += resident.anonymous;
      largest_of_files =
          std::max(largest_of_files, resident.size - std::min(resident.size, resident.anonymous));
    }
    next_sum_ = start + (monotonic_time() - start) * kPauseToSum;
    return sum_ += largest_of_files;
  }

  std::unique_ptr<Container> container() const override {
    return std::make_unique<ControlGroups>("0::" + tree().group_at(directory()), own_mounts());
  }
  // The topmost group, which alone lacks this file, has the machine's.
  bool has_exact_times() const override { return !read("cgroup.type").empty(); }
  bool exists() const override { return access((own_directory() + "/cgroup.procs").c_str(), F_OK) == 0; }

 private:
  std::string read(const char* file) const { return read_system_file(own_directory() + '/' + file); }

  CpuTimes times_;
  uint64_t sum_ = 0;
  Nanos next_sum_ = 0;
};

}  // namespace

Result<std::unique_ptr<ProcessSet>> open_machine() {
  return std::make_unique<WholeMachine>(CgroupTree(own_mounts()));
}

Result<std::unique_ptr<ProcessSet>> open_control_group(const std::string& path) {
  const CgroupTree tree(own_mounts());
  const auto real_path = [](const std::string& given) {
    std::error_code ignored;
    return std::filesystem::canonical(given, ignored).string();
  };
  std::string directory = real_path(path);
  if (tree.group_at(directory).empty())
    directory = real_path(tree.directory_of(path.starts_with('/') ? path : '/' + path));
  if (tree.group_at(directory).empty()) {
    return Error{.message = "there is no such group in the hierarchy of cgroup version 2",
                 .remedy = "/proc/PID/cgroup names a process's group in the line that starts with 0::."};
  }
  Descriptor group(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!group) return last_system_error();
  return std::make_unique<OneGroup>(tree, directory, std::move(group));
}

std::string control_group_of(ProcessId process) {
  return parse_control_group(read_system_file(proc_path(process, "cgroup")));
}

}  // namespace nfr::os
