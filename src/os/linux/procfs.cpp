#include "linux/procfs.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/sysmacros.h>

#include <climits>

#include "linux/proc_ids.hpp"
#include "posix/descriptor.hpp"
#include "runtime/process/process_memory.hpp"
#include "runtime/process/thread_probe.hpp"
#include "runtime/shortage.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

Nanos ticks_to_nanos(std::string_view ticks) {
  static const Nanos tick = kSecond / sysconf(_SC_CLK_TCK);
  return parse_number<Nanos>(ticks).value_or(0) * tick;
}

// MAJOR:MINOR.
uint64_t parse_device(std::string_view word) {
  const size_t colon = word.find(':');
  return makedev(parse_number<uint32_t>(word.substr(0, colon), 16).value_or(0),
                 parse_number<uint32_t>(word.substr(colon + 1), 16).value_or(0));
}

// Also drops the blanks after it.
std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \n"));
  text.remove_prefix(std::min(text.find_first_not_of(" \n", word.size()), text.size()));
  return word;
}

}  // namespace

std::string task_path(ProcessId process, ThreadId thread, std::string_view name) {
  return proc_path(process, "task/" + std::to_string(id_in_proc(thread)) + "/" + std::string(name));
}

std::string proc_path(ProcessId process, std::string_view name) {
  return "/proc/" + std::to_string(id_in_proc(process)) + "/" + std::string(name);
}

std::string read_system_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) note_shortage_of_error(errno);
  std::string text;
  char buffer[4096];
  for (ssize_t count = 0; file && (count = read(file.get(), buffer, sizeof buffer)) > 0;) {
    text.append(buffer, static_cast<size_t>(count));
  }
  return text;
}

std::string descriptor_path(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

std::string read_link(const std::string& path, int directory) {
  char target[PATH_MAX];
  const ssize_t size = readlinkat(directory, path.c_str(), target, sizeof target);
  return {target, static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

std::vector<int64_t> ids_listed_in(const std::string& directory) {
  std::vector<int64_t> numbers;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(directory.c_str()), closedir);
  if (stream == nullptr) note_shortage_of_error(errno);
  while (const dirent* entry = stream != nullptr ? readdir(stream.get()) : nullptr) {
    const std::optional<int64_t> shown = parse_number<int64_t>(entry->d_name);
    if (const int64_t id = shown ? own_id_of(*shown) : 0; id != 0) numbers.push_back(id);
  }
  return numbers;
}

ThreadId living_thread(ProcessId process) {
  if (!read_link(proc_path(process, "exe")).empty()) return process;
  for (const ThreadId thread : ids_listed_in(proc_path(process, "task"))) {
    if (thread != process) return thread;
  }
  return process;
}

ProcessId innermost_id(ProcessId process) {
  const std::string status = read_system_file(proc_path(process, "status"));
  const std::vector<std::string_view> ids = split(value_of_line(status, "NSpid").value_or(""), " \t");
  return ids.empty() ? process : parse_number<ProcessId>(ids.back()).value_or(process);
}

bool has_seccomp_filter() {
  return number_of_line(read_system_file("/proc/self/status"), "Seccomp").value_or(0) != 0;
}

std::string_view undeleted(std::string_view path) {
  constexpr std::string_view kMark = " (deleted)";
  return path.ends_with(kMark) ? path.substr(0, path.size() - kMark.size()) : path;
}

std::string code_path(std::string_view name) {
  if (name == "[vdso]") return std::string(kSystemImage);
  return std::string(name.starts_with('/') && !name.starts_with("//") ? undeleted(name) : "");
}

std::optional<TaskStat> parse_task_stat(std::string_view text) {
  // The name before it may hold anything, parentheses too.
  const size_t name_end = text.rfind(')');
  if (name_end == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> words = split(text.substr(name_end + 1), " ");
  // Numbered as in proc(5).
  const auto field = [&](size_t number) { return words[number - 3]; };
  if (words.size() < 20) return std::nullopt;
  TaskStat stat;
  const size_t name_start = std::min(text.find('(') + 1, name_end);
  stat.name = text.substr(name_start, name_end - name_start);
  stat.state = field(3)[0];
  stat.parent = parse_number<ProcessId>(field(4)).value_or(0);
  constexpr uint64_t kKernelThreadFlag = 0x200000;
  stat.is_kernel_thread = (parse_number<uint64_t>(field(9)).value_or(0) & kKernelThreadFlag) != 0;
  stat.times.own = {ticks_to_nanos(field(14)), ticks_to_nanos(field(15))};
  stat.times.children = {ticks_to_nanos(field(16)), ticks_to_nanos(field(17))};
  stat.times.faults = {parse_number<uint64_t>(field(10)).value_or(0),
                       parse_number<uint64_t>(field(12)).value_or(0)};
  stat.threads = parse_number<int64_t>(field(20)).value_or(0);
  stat.start_ticks = parse_number<uint64_t>(field(22)).value_or(0);
  if (words.size() >= 36) {
    stat.stack_start = parse_number<Address>(field(28)).value_or(0);
    // It sends its parent no signal when it ends.
    stat.is_secondary_thread = field(38) == "-1";
  }
  if (words.size() >= 50) stat.wait_status = parse_number<int>(field(52)).value_or(0);
  return stat;
}

std::optional<MachineCpuTimes> parse_machine_times(std::string_view proc_stat) {
  const std::vector<std::string_view> words = split(value_of_line(proc_stat, "cpu").value_or(""), " ");
  if (words.size() < 4) return std::nullopt;
  // user nice system idle iowait irq softirq steal. The guest times after them are part of the first two.
  MachineCpuTimes times;
  for (size_t i = 0; i < std::min<size_t>(words.size(), 8); i++) {
    (i == 3 || i == 4 ? times.idle : times.busy) += ticks_to_nanos(words[i]);
  }
  return times;
}

std::optional<ThreadActivity> parse_thread_activity(std::string_view text) {
  const auto cpu = parse_number<Nanos>(take_word(text));
  const auto queued = parse_number<Nanos>(take_word(text));
  const auto turns = parse_number<uint64_t>(take_word(text));
  return cpu && queued && turns ? std::optional(ThreadActivity{*cpu, *queued, *turns}) : std::nullopt;
}

std::vector<Region> parse_regions(std::string_view maps) {
  std::vector<Region> regions;
  for (std::string_view line : split(maps, "\n")) {
    const std::string_view range = take_word(line);
    const std::string_view rights = take_word(line);
    const auto offset = parse_number<uint64_t>(take_word(line), 16);
    const uint64_t device = parse_device(take_word(line));
    const auto inode = parse_number<uint64_t>(take_word(line));
    const size_t dash = range.find('-');
    const auto start = parse_number<Address>(range.substr(0, dash), 16);
    const auto end = parse_number<Address>(range.substr(dash + 1), 16);
    if (start && end && offset && inode && rights.size() == 4)
      regions.push_back({*start, *end, rights[1] == 'w', rights[2] == 'x', *offset, device, *inode, line});
  }
  return regions;
}

std::vector<CodeMapping> parse_code_mappings(std::string_view maps) {
  std::vector<CodeMapping> mappings;
  for (const Region& region : parse_regions(maps)) {
    if (region.is_code && region.path.starts_with('/')) mappings.push_back(region.as_code());
  }
  return mappings;
}

std::vector<int> parse_cpu_list(std::string_view text) {
  std::vector<int> cpus;
  for (const std::string_view range : split(text, ",\n")) {
    const size_t dash = range.find('-');
    const int first = parse_number<uint16_t>(range.substr(0, dash)).value_or(1);
    const int last = parse_number<uint16_t>(range.substr(dash + 1)).value_or(0);
    for (int cpu = first; cpu <= last; cpu++) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace nfr::os
