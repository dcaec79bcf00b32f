#include "linux/procfs.hpp"

#include <fcntl.h>

#include "posix/descriptor.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

Nanos ticks_to_nanos(std::string_view ticks) {
  static const Nanos tick = kSecond / sysconf(_SC_CLK_TCK);
  return parse_number<Nanos>(ticks).value_or(0) * tick;
}

}  // namespace

std::string proc_path(ProcessId process, std::string_view name) {
  return "/proc/" + std::to_string(process) + "/" + std::string(name);
}

std::string read_system_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  char buffer[4096];
  for (ssize_t count = 0; file && (count = read(file.get(), buffer, sizeof buffer)) > 0;) {
    text.append(buffer, static_cast<size_t>(count));
  }
  return text;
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
  stat.state = field(3)[0];
  stat.times.own = {ticks_to_nanos(field(14)), ticks_to_nanos(field(15))};
  stat.times.children = {ticks_to_nanos(field(16)), ticks_to_nanos(field(17))};
  stat.threads = parse_number<int64_t>(field(20)).value_or(0);
  stat.start_ticks = parse_number<uint64_t>(field(22)).value_or(0);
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

std::vector<CodeMapping> parse_code_mappings(std::string_view maps) {
  std::vector<CodeMapping> mappings;
  for (const std::string_view line : split(maps, "\n")) {
    const size_t path_start = line.find('/');
    if (path_start == std::string_view::npos) continue;
    const std::vector<std::string_view> words = split(line.substr(0, path_start), " ");
    if (words.size() != 5 || words[1].find('x') == std::string_view::npos) continue;
    const size_t dash = words[0].find('-');
    const auto start = parse_number<Address>(words[0].substr(0, dash), 16);
    const auto end = parse_number<Address>(words[0].substr(dash + 1), 16);
    const auto offset = parse_number<uint64_t>(words[2], 16);
    if (start && end && offset)
      mappings.push_back({*start, *end, *offset, std::string(line.substr(path_start))});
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
