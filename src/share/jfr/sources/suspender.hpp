#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "jfr/process/address_space.hpp"
#include "jfr/sources/remote_chains.hpp"
#include "jfr/sources/thread_watch.hpp"
#include "jfr/stacks/sample_writer.hpp"
#include "runtime/cpu/cpu_abi.hpp"
#include "runtime/process/suspended_thread_task.hpp"
#include "runtime/process/thread_probe.hpp"
#include "unwind/goroutine_stack.hpp"

namespace nfr::jfr {

// Once an interval it stops each thread that is on a processor, copies its stack and resumes it. It has a
// thread of its own, so that no pause waits for the rest of the recorder.
class Suspender {
 public:
  struct StackCopy {
    ProcessId process;
    ThreadId thread;
    Nanos time;
    // The thread's CPU time since its last capture.
    Nanos weight;
    Frame top;
    Address stack_address;
    std::vector<uint8_t> stack;
    OtherStack other{};
    Chain chain{};
  };

  struct Harvest {
    std::vector<StackCopy> captures;
    // How long each thread has stood still that would have run, also for stops that gave no capture.
    std::map<std::pair<ProcessId, ThreadId>, Pauses> pauses;
  };

  struct Target {
    std::vector<ThreadId> threads;
    std::shared_ptr<const StackExtents> extents;
    // All the CPU time of the threads that are new here was used while recording.
    bool are_newborn = false;
    std::optional<MappedModule> go_code{};
    interpreters::Interpreter interpreter{};
  };

  static Result<std::unique_ptr<Suspender>> start(Nanos interval);
  explicit Suspender(Nanos interval) : interval_(interval) {}
  Suspender(const Suspender&) = delete;
  ~Suspender();

  // Without threads, the process is dropped.
  void set_target(ProcessId process, Target target);
  Harvest take();

 private:
  using Place = os::SuspendedThreadTask::Place;

  struct Round {
    Nanos due = 0;
    Nanos began = 0;
  };

  struct Account {
    // The thread's CPU time that captures stand for.
    Nanos accounted = 0;
    // When it was last asked to stop.
    Round round;
    Nanos asked = 0;
    os::ThreadActivity when_asked;
    bool was_caught = true;
    // Its system time when it was added, and since then the weights of its captures in the system.
    Nanos system_accounted = 0;
    Nanos system_at_start = 0;
  };
  using Watch = ThreadWatch<Account>;

  struct Watched {
    Watch watch;
    RemoteChains chains;
    std::shared_ptr<const StackExtents> extents;
    std::optional<MappedModule> go_code{};
    interpreters::Interpreter interpreter{};
  };

  void run();
  bool sleep_until(Nanos time);
  void apply_targets(Nanos now);
  void sample_round(os::SuspendedThreadTask& task, Round round);
  bool is_fair(Watch::Thread& thread, Place place, Nanos now) const;
  void on_stop(ProcessId process, ThreadId thread, const Frame& top, Place place);
  void capture(ProcessId process, Watch::Thread& thread, const Frame& top, Place place, Nanos now);
  void count_pause(ProcessId process, const Watch::Thread& thread);

  const Nanos interval_;
  std::map<ProcessId, Watched> watched_;
  std::vector<uint8_t> stack_;

  // Shared between the threads.
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_ending_ = false;
  std::map<ProcessId, Target> new_targets_;
  Harvest harvest_;
  size_t captured_bytes_ = 0;

  std::thread thread_;
};

}  // namespace nfr::jfr
