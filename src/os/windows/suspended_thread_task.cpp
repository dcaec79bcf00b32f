#include "runtime/process/suspended_thread_task.hpp"

#include <map>
#include <vector>

#include "runtime/cpu/top_frame.hpp"
#include "windows/thread_context.hpp"
#include "windows/thread_guard.hpp"

namespace nfr::os {
namespace {

constexpr size_t kMaxRememberedThreads = 4096;

// From its making to its end, however that comes, the thread is suspended.
class Suspension {
 public:
  Suspension(ThreadGuard& guard, ThreadId id, const Handle& thread) : guard_(guard), thread_(thread) {
    guard_.hold(id);
    earlier_count_ = SuspendThread(thread_.get());
  }
  Suspension(const Suspension&) = delete;
  ~Suspension() {
    if (earlier_count_ != static_cast<DWORD>(-1)) ResumeThread(thread_.get());
    guard_.release();
  }

  // False as well if a debugger or the program itself had suspended it already.
  bool has_stopped_it() const { return earlier_count_ == 0; }

 private:
  ThreadGuard& guard_;
  const Handle& thread_;
  DWORD earlier_count_;
};

// It holds one thread at a time, and only within run_until.
class SuspendingTask : public SuspendedThreadTask {
 public:
  SuspendingTask(Task task, std::unique_ptr<ThreadGuard> guard)
      : task_(std::move(task)), guard_(std::move(guard)) {}

  bool request(ProcessId process, ThreadId id) override {
    Handle thread = open_thread(process, id, THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT);
    const Result<CpuTimes> times = times_of_thread(thread);
    if (cpu_at_last_stop_.size() > kMaxRememberedThreads) cpu_at_last_stop_.clear();
    // CPU time grows in ticks. Until the next, a stop would yield a sample without weight.
    if (!times || std::exchange(cpu_at_last_stop_[id], times->total()) == times->total()) return false;
    requests_.push_back({process, id, std::move(thread)});
    return true;
  }

  void run_until(Nanos) override {
    for (const Request& request : std::exchange(requests_, {})) {
      if (has_guard()) run(request);
    }
  }

 private:
  struct Request {
    ProcessId process;
    ThreadId id;
    Handle thread;
  };

  bool has_guard() {
    if (guard_->is_alive()) return true;
    Result<std::unique_ptr<ThreadGuard>> another = ThreadGuard::start();
    if (another) guard_ = std::move(*another);
    return static_cast<bool>(another);
  }

  void run(const Request& request) {
    const Suspension suspension(*guard_, request.id, request.thread);
    CONTEXT context{};
    context.ContextFlags = kUnwindingRegisters;
    Frame top{};
    // SuspendThread only asks. Reading the registers waits until the thread stands.
    if (!suspension.has_stopped_it() || !GetThreadContext(request.thread.get(), &context) ||
        !pd_get_top_frame_for_profiling({&context}, top))
      return;
    // Working in the system cannot be told from waiting there, so the thread's system time has to vouch.
    task_(request.process, request.id, top, is_in_system_call(context) ? Place::kWait : Place::kOwnCode);
  }

  Task task_;
  std::unique_ptr<ThreadGuard> guard_;
  std::vector<Request> requests_;
  std::map<ThreadId, Nanos> cpu_at_last_stop_;
};

}  // namespace

Result<std::unique_ptr<SuspendedThreadTask>> make_suspended_thread_task(SuspendedThreadTask::Task task) {
  Result<std::unique_ptr<ThreadGuard>> guard = ThreadGuard::start();
  if (!guard) return guard.error();
  return std::make_unique<SuspendingTask>(std::move(task), std::move(*guard));
}

}  // namespace nfr::os
