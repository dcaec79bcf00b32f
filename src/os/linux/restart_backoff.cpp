#include "linux/restart_backoff.hpp"

#include <algorithm>

#include "linux/interrupted_calls.hpp"
#include "linux/system_calls.hpp"

namespace nfr::os {
namespace {

constexpr int kStopsBeforeSparing = 3;
constexpr size_t kMaxStreaks = 4096;

bool is_same_call(const StoppedThread& first, const StoppedThread& second) {
  const auto stack_pointer = kCpuAbi.stack_pointer;
  return first.call == second.call && first.top.pc == second.top.pc &&
         first.top.registers[stack_pointer] == second.top.registers[stack_pointer] &&
         std::ranges::equal(first.arguments, second.arguments);
}

// A loop around a short wait is found in the same call time after time, although it gets on well.
Nanos most_work_lost(const StoppedThread& stopped) {
  static constexpr std::string_view kOnlyWait[] = {
      "accept",        "clock_nanosleep", "epoll_", "futex",     "io_getevents",
      "io_pgetevents", "io_uring_enter",  "msg",    "nanosleep", "read",
      "recv",          "rt_sig",          "sem",    "send",      "wait",
      "write"};
  const std::string name = system_call_name(stopped.call);
  if (std::ranges::any_of(kOnlyWait, [&](std::string_view start) { return name.starts_with(start); }))
    return 0;
  // These look at each descriptor before they wait.
  constexpr Nanos kPerDescriptor = 2 * kMicrosecond;
  if (name == "poll" || name.starts_with("ppoll"))
    return static_cast<uint32_t>(stopped.arguments[1]) * kPerDescriptor;
  if (name.find("select") != std::string::npos)
    return static_cast<uint32_t>(stopped.arguments[0]) * kPerDescriptor;
  return kForever;
}

}  // namespace

void RestartBackoff::note_stop(pid_t process, pid_t thread, const StoppedThread& stopped) {
  if (stopped.call < 0 || !was_waiting(stopped)) {
    streaks_.erase(thread);
    return;
  }
  if (streaks_.size() >= kMaxStreaks)
    std::erase_if(streaks_, [](const auto& entry) { return entry.second.spared_for == 0; });
  Streak& streak = streaks_[thread];
  if (streak.length == 0 || !is_same_call(streak.first, stopped)) streak = {stopped};
  streak.length = std::min(streak.length + 1, kStopsBeforeSparing);
  // The thread stands still while the clock is read.
  const Nanos most = streak.length >= kStopsBeforeSparing - 1 ? most_work_lost(stopped) : 0;
  const std::optional<CpuTimes> now = most > 0 ? clock_(process, thread) : std::nullopt;
  if (!now) return;
  const Nanos attempt = now->total() - std::exchange(streak.at_last_stop, *now).total();
  if (streak.length == kStopsBeforeSparing)
    streak.spared_for = std::min(std::max(streak.spared_for, 2 * attempt), most);
}

bool RestartBackoff::spares(pid_t process, pid_t thread) {
  const auto found = streaks_.find(thread);
  if (found == streaks_.end() || found->second.spared_for == 0) return false;
  const std::optional<CpuTimes> now = clock_(process, thread);
  const CpuTimes used = now.value_or(CpuTimes{}) - found->second.at_last_stop;
  if (!now || used.total() < 0) {
    streaks_.erase(found);
    return false;
  }
  // The split into user and system time is an estimate, which drifts.
  const bool is_back_in_own_code = used.user > 20 * kMillisecond + used.total() / 8;
  return used.total() < found->second.spared_for && !is_back_in_own_code;
}

}  // namespace nfr::os
