#include <fcntl.h>

#include <cerrno>

#include "linux/procfs.hpp"
#include "linux/system_calls.hpp"
#include "posix/descriptor.hpp"
#include "runtime/inspection.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

Address parse_address(std::string_view word) {
  return word.starts_with("0x") ? parse_number<Address>(word.substr(2), 16).value_or(0) : 0;
}

// An open file of /proc stays with its thread, and reading it again costs a fifth of opening it.
class ProcProbe : public ThreadProbe {
 public:
  ProcProbe(ProcessId process, ThreadId thread)
      : process_(process), thread_(thread), counters_(open_file("schedstat")) {
    if (!counters_ && errno == ENOENT) stat_ = open_file("stat");
  }

  bool is_open() const { return counters_ || stat_; }

  std::optional<ThreadActivity> activity() override {
    Buffer buffer;
    if (!counters_) {
      // Without the scheduler's counters, every look must count as a turn.
      const std::optional<TaskStat> stat = parse_task_stat(read_file(stat_, buffer));
      return stat ? std::optional(ThreadActivity{stat->times.own.total(), 0, ++looks_}) : std::nullopt;
    }
    return parse_thread_activity(read_file(counters_, buffer));
  }

  ThreadState state() override {
    if (!stat_) stat_ = open_file("stat");
    Buffer buffer;
    const std::string_view text = read_file(stat_, buffer);
    const size_t name_end = text.rfind(") ");
    switch (name_end == std::string_view::npos || name_end + 2 == text.size() ? 'X' : text[name_end + 2]) {
      case 'R': return ThreadState::running;
      case 'D': return ThreadState::disk_wait;
      case 'T':
      case 't': return ThreadState::stopped;
      case 'Z':
      case 'X': return ThreadState::ended;
      default: return ThreadState::sleeping;
    }
  }

  ThreadWait wait() override {
    Buffer buffer;
    ThreadWait wait;
    // NUMBER, six arguments unless it is -1, the stack pointer and the pc.
    const std::vector<std::string_view> words = split(read_file(open_file("syscall"), buffer), " \n");
    if (words.size() >= 3) {
      const long number = parse_number<long>(words[0]).value_or(-1);
      wait = {number < 0 ? "" : system_call_name(number), "", parse_address(words.back()),
              parse_address(words[words.size() - 2])};
    }
    if (const std::string_view channel = read_file(open_file("wchan"), buffer); channel != "0")
      wait.channel = channel.substr(0, channel.find('.'));
    return wait;
  }

 private:
  using Buffer = char[512];

  Descriptor open_file(std::string_view name) const {
    return Descriptor(open(task_path(process_, thread_, name).c_str(), O_RDONLY | O_CLOEXEC));
  }

  static std::string_view read_file(const Descriptor& file, Buffer& buffer) {
    const ssize_t count = file ? pread(file.get(), buffer, sizeof buffer, 0) : 0;
    return {buffer, static_cast<size_t>(std::max<ssize_t>(count, 0))};
  }

  ProcessId process_;
  ThreadId thread_;
  Descriptor counters_;
  Descriptor stat_;
  uint64_t looks_ = 0;
};

}  // namespace

Result<std::unique_ptr<ThreadProbe>> probe_thread(ProcessId process, ThreadId thread) {
  auto probe = std::make_unique<ProcProbe>(process, thread);
  if (!probe->is_open()) return last_system_error();
  return probe;
}

}  // namespace nfr::os
