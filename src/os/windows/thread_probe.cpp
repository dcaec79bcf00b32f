#include "runtime/process/thread_probe.hpp"

#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "windows/system.hpp"

namespace nfr::os {
namespace {

// Windows charges a whole tick of its clock, 15.6 ms, to the thread that the tick finds on a processor.
constexpr Nanos kTwoClockTicks = 32 * kMillisecond;

// Only the times of one thread can be had cheaply, so it counts as running while they grow.
class TimesProbe : public ThreadProbe {
 public:
  explicit TimesProbe(Handle thread)
      : thread_(std::move(thread)), times_(times_of_thread(thread_).value_or({})) {}

  std::optional<ThreadActivity> activity() override {
    const Result<CpuTimes> times = times_of_thread(thread_);
    if (!times || thread_.is_signaled()) return std::nullopt;
    if (times->total() != times_.total()) running_until_ = monotonic_time() + kTwoClockTicks;
    times_ = *times;
    return ThreadActivity{.cpu = times_.total()};
  }

  ThreadState state() override {
    if (thread_.is_signaled()) return ThreadState::kEnded;
    return monotonic_time() < running_until_ ? ThreadState::kRunning : ThreadState::kSleeping;
  }

  // Its registers cannot be had without interrupting it.
  ThreadWait wait() override { return {}; }

  Nanos system_time() override { return times_.system; }

 private:
  Handle thread_;
  CpuTimes times_;
  Nanos running_until_ = 0;
};

}  // namespace

Result<std::unique_ptr<ThreadProbe>> probe_thread(ProcessId process, ThreadId thread) {
  Handle handle = open_thread(process, thread);
  if (!handle) return windows_error();
  return std::make_unique<TimesProbe>(std::move(handle));
}

}  // namespace nfr::os
