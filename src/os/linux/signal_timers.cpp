#include "runtime/process/signal_timers.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <csignal>

#include "linux/filtered_call.hpp"
#include "linux/perf_event.hpp"
#include "linux/procfs.hpp"
#include "posix/descriptor_room.hpp"
#include "runtime/file.hpp"
#include "runtime/process/access.hpp"

namespace nfr::os {
namespace {

perf_event_attr signal_timer_attributes(Nanos period) {
  perf_event_attr attributes = idle_attributes();
  attributes.config = PERF_COUNT_SW_TASK_CLOCK;
  attributes.sample_period = static_cast<uint64_t>(period);
  // The next program may have no agent to take the signal.
  attributes.remove_on_exec = 1;
  return attributes;
}

struct PerfSignalTimer : SignalTimer {
  explicit PerfSignalTimer(Descriptor opened) : event(std::move(opened)) {}
  Descriptor event;
};

class PerfSignalTimers : public SignalTimers {
 public:
  PerfSignalTimers(Descriptor label, Descriptor filler)
      : label_(std::move(label)), filler_(std::move(filler)) {}

  uint32_t tag() const override { return static_cast<uint32_t>(label_.get()) + 1; }

  Result<std::unique_ptr<SignalTimer>> start(ProcessId process, ThreadId thread, Nanos period) override {
    Descriptor event = open_perf_event(signal_timer_attributes(period), thread, -1);
    if (!event) return last_system_error();
    if (!leaves_half_of_descriptors(event)) return Error{"the recorder has too few descriptors"};
    if (!send_signals_to(thread, event)) return last_system_error();
    // Only now, when the event and its signal are bound to a thread, whoever gets that id later.
    if (access(task_path(process, thread, "stat").c_str(), F_OK) != 0 ||
        ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0) != 0)
      return last_system_error();
    return std::make_unique<PerfSignalTimer>(std::move(event));
  }

 private:
  // Never a real-time signal: where that finds no room in the queue, the kernel sends SIGIO, which kills.
  // A signal names the descriptor through which it was asked for, so that is the same number for all.
  bool send_signals_to(ThreadId thread, const Descriptor& event) const {
    const f_owner_ex owner{F_OWNER_TID, static_cast<pid_t>(thread)};
    const bool is_set =
        fcntl(event.get(), F_SETOWN_EX, &owner) == 0 && fcntl(event.get(), F_SETSIG, SIGURG) == 0 &&
        dup3(event.get(), label_.get(), O_CLOEXEC) >= 0 && fcntl(label_.get(), F_SETFL, O_ASYNC) == 0;
    dup3(filler_.get(), label_.get(), O_CLOEXEC);
    return is_set;
  }

  Descriptor label_;
  Descriptor filler_;
};

}  // namespace

Result<std::unique_ptr<SignalTimers>> open_signal_timers() {
  const int error =
      error_of([] { return static_cast<bool>(open_perf_event(signal_timer_attributes(kSecond), 0, -1)); });
  if (error != 0) {
    const Access access = kernel_sampler_access(std::nullopt);
    return Error{access.is_usable() ? "Linux before 5.13 cannot end a perf event at an exec" : access.cause};
  }
  Descriptor filler(eventfd(0, EFD_CLOEXEC));
  Descriptor label(fcntl(filler.get(), F_DUPFD_CLOEXEC, 0));
  if (!label || !leaves_half_of_descriptors(label)) return Error{"the recorder has too few descriptors"};
  return std::make_unique<PerfSignalTimers>(std::move(label), std::move(filler));
}

}  // namespace nfr::os
