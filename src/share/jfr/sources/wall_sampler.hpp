#pragma once

#include "jfr/sources/remote_chains.hpp"
#include "jfr/sources/source.hpp"
#include "jfr/sources/thread_watch.hpp"
#include "jfr/sources/wall_account.hpp"

namespace nfr::jfr {

// Keeps a WallAccount for each recorded thread, whatever the sample source, and looks at the threads for it.
// No thread is ever woken or stopped for this.
class WallSampler final : public Source, public SampleObserver, public ProcessListener {
 public:
  explicit WallSampler(Pipeline& pipeline) : pipeline_(pipeline) { pipeline.processes.add_listener(*this); }
  WallSampler(const WallSampler&) = delete;
  ~WallSampler() override;

  void configure(const Settings& wanted, Pipeline&) override;
  void add_waits(os::WaitSet& waits) const override;
  void collect(Pipeline&, bool urgent) override;
  void finish_chunk(Pipeline&) override;

  void on_cpu_sample(ProcessId process, ThreadId thread, Nanos time, Nanos weight,
                     const StackId& stack) override;
  void on_pause(ProcessId process, ThreadId thread, Pauses pauses) override;
  void on_thread_end(RecordedProcess& process, RecordedThread& thread, std::optional<CpuTimes> times,
                     Nanos time) override;

 private:
  struct Probed {
    WallAccount* account = nullptr;
    // As last read.
    std::optional<os::ContextSwitches> switches;
  };
  using Watch = ThreadWatch<Probed>;

  // Where the account of the first thread stood when it ended. After an exec its counters run on.
  struct Handover {
    Nanos time = 0;
    os::ThreadActivity activity;
  };

  struct Watched {
    Watch watch;
    RemoteChains chains;
    uint64_t order = 0;
    uint64_t thread_changes = UINT64_MAX;
    // A thread has one from its first sample on, and keeps it even if it is gone before the first look.
    std::map<ThreadId, WallAccount> accounts;
    Handover handover;
  };

  Watched& watched_of(const RecordedProcess& process);
  WallAccount& account_of(const RecordedProcess& process, const RecordedThread& thread);
  // Null unless the thread is in the table.
  WallAccount* find_account(ProcessId process, ThreadId thread);
  void look(Nanos now, bool sweep);
  void search(Nanos now);
  void add_threads(RecordedProcess& process, Watched& watched, Nanos now);
  void observe(RecordedProcess& process, Watch::Thread& thread, const os::ThreadActivity& before, Nanos now,
               bool is_extra = false);
  static os::ContextSwitches read_new_switches(Watch::Thread& thread);
  std::optional<WallAccount::Wait> read_wait(RecordedProcess& process, Watch::Thread& thread, Nanos now);
  // Writes all time up to `now`.
  void write(Nanos now, bool ends_chunk);

  Pipeline& pipeline_;
  // 0 while it is off.
  Nanos period_ = 0;
  Nanos started_ = 0;
  Nanos next_poll_ = 0;
  Nanos last_write_ = 0;
  std::map<ProcessId, Watched> watched_;
  std::vector<uint8_t> stack_;

  // The thread that most needs to be caught in a wait, and so gets more looks.
  struct {
    ProcessId process = 0;
    ThreadId thread = 0;
    Nanos woken_unseen = 0;
    // It has just been, and the next look is for whether that wait is ending.
    bool is_waiting = false;
  } sought_;
  Nanos next_search_ = kForever;
  // Each of those looks moves it on by a period, and it never passes the present.
  Nanos searches_paid_until_ = 0;
};

}  // namespace nfr::jfr
