#include "runtime/process/suspended_thread_task.hpp"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "linux/interrupted_calls.hpp"
#include "linux/restart_backoff.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"

namespace nfr::os {
namespace {

// A thread on another processor stops within this time. One that shares ours cannot while we spin.
constexpr Nanos kSpin = 25 * kMicrosecond;
constexpr Nanos kMinNap = 20 * kMicrosecond;
constexpr Nanos kMaxNap = 5 * kMillisecond;
// The kernel lets go of what is left when the tracing thread ends.
constexpr Nanos kLastWait = 500 * kMillisecond;

// A thread is traced only from the request to the resumption, so between samples its signals go their usual
// way and a debugger can attach. Stops are polled for: a wait would take the pending signal out of the
// kernel's hands, and it would be lost if the recorder died just then.
class PtraceTask : public SuspendedThreadTask {
 public:
  explicit PtraceTask(Task task) : task_(std::move(task)) {}
  PtraceTask(const PtraceTask&) = delete;
  ~PtraceTask() override {
    task_ = nullptr;
    serve(monotonic_time() + kLastWait);
  }

  bool spares(ProcessId process, ThreadId thread) override {
    return backoff_.spares(static_cast<pid_t>(process), static_cast<pid_t>(thread));
  }

  bool request(ProcessId process, ThreadId thread) override {
    const auto id = static_cast<pid_t>(thread);
    if (!calls_.may_stop(static_cast<pid_t>(process), id) || ptrace(PTRACE_SEIZE, id, 0, 0) != 0)
      return false;
    ptrace(PTRACE_INTERRUPT, id, 0, 0);
    last_request_ = monotonic_time();
    asked_.push_back({static_cast<pid_t>(process), id});
    return true;
  }

  void run_until(Nanos deadline) override { serve(deadline); }

 private:
  struct Asked {
    pid_t process;
    pid_t thread;
  };

  void serve(Nanos deadline) {
    for (;;) {
      const bool is_spinning = monotonic_time() - last_request_ < kSpin;
      std::erase_if(asked_, [&](Asked& asked) { return resume(asked) || (!is_spinning && is_gone(asked)); });
      const Nanos now = monotonic_time();
      if (asked_.empty() || now >= deadline) return;
      if (is_spinning) continue;
      // What has taken long will take longer, and a short nap keeps the pause short.
      const Nanos nap = std::clamp((now - last_request_) / 8, kMinNap, kMaxNap);
      std::this_thread::sleep_for(std::chrono::nanoseconds(std::min(nap, deadline - now)));
    }
  }

  bool resume(const Asked& asked) {
    siginfo_t stop{};
    if (ptrace(PTRACE_GETSIGINFO, asked.thread, 0, &stop) != 0) return false;
    if (const std::optional<StoppedThread> stopped = pd_read_stopped_thread(asked.thread)) {
      const Place place = stopped->call < 0       ? Place::kOwnCode
                          : was_waiting(*stopped) ? Place::kWait
                                                  : Place::kSystemCall;
      calls_.mend(asked.process, asked.thread, *stopped);
      backoff_.note_stop(asked.process, asked.thread, *stopped);
      if (task_) task_(asked.process, asked.thread, stopped->top, place);
    }
    // Any other stop is for a signal of its own, which it is still to get. A group stop goes on by itself.
    const long signal = stop.si_code >> 8 == PTRACE_EVENT_STOP ? 0 : stop.si_signo;
    return ptrace(PTRACE_DETACH, asked.thread, 0, signal) == 0;
  }

  // A traced thread that dies stays a zombie, hidden from its parent, until its tracer has waited for it.
  static bool is_gone(Asked& asked) {
    constexpr int kOptions = WEXITED | WNOHANG | __WALL | __WNOTHREAD;
    siginfo_t state{};
    if (waitid(P_PID, asked.thread, &state, kOptions | WNOWAIT) != 0) {
      // A thread that runs another program takes over the id of the process.
      return std::exchange(asked.thread, asked.process) == asked.process;
    }
    if (state.si_pid == 0 || state.si_code == CLD_TRAPPED) return false;
    // The status of a launched program is for its launcher to collect.
    const bool is_launched =
        asked.thread == asked.process && parent_of(asked.process).value_or(0) == getpid();
    if (!is_launched) waitid(P_PID, asked.thread, &state, kOptions);
    return true;
  }

  Task task_;
  InterruptedCalls calls_;
  CPUPerformanceInterface counters_;
  RestartBackoff backoff_{[this](pid_t process, pid_t thread) -> std::optional<CpuTimes> {
    const Result<CpuTimes> times = counters_.thread_times(process, thread);
    return times ? std::optional(*times) : std::nullopt;
  }};
  std::vector<Asked> asked_;
  Nanos last_request_ = 0;
};

}  // namespace

Result<std::unique_ptr<SuspendedThreadTask>> make_suspended_thread_task(SuspendedThreadTask::Task task) {
  if (pd_sampled_registers() == 0) return FUNCTIONALITY_NOT_IMPLEMENTED;
  return std::make_unique<PtraceTask>(std::move(task));
}

}  // namespace nfr::os
