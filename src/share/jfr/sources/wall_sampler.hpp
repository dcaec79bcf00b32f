#pragma once

#include "jfr/sources/source.hpp"
#include "jfr/sources/thread_watch.hpp"
#include "runtime/process/thread_probe.hpp"

namespace nfr::jfr {

// Accounts for the whole time of each recorded thread, whatever the sample source.
//
// The scheduler's counters say exactly how long a thread ran or was ready to. That time is shared among its
// CPU samples, and the rest among the waits that it was seen in. No thread is ever woken or stopped for this.
class WallSampler final : public Source, public SampleObserver {
 public:
  explicit WallSampler(Pipeline& pipeline) : pipeline_(pipeline) {}
  WallSampler(const WallSampler&) = delete;
  ~WallSampler() override { pipeline_.samples.set_observer(nullptr); }

  void configure(const Settings& wanted, Pipeline&) override;
  void add_waits(os::WaitSet& waits) const override;
  void collect(Pipeline&, bool urgent) override;
  void finish_chunk(Pipeline&) override;
  void release(ProcessId process, Pipeline&) override;

  void on_cpu_sample(ProcessId process, ThreadId thread, Nanos time, Nanos weight,
                     const StackId& stack) override;
  void on_pause(ProcessId process, ThreadId thread, Nanos length) override;

 private:
  struct Wait {
    os::ThreadState state = os::ThreadState::kSleeping;
    os::ThreadWait where;
    StackId stack;
  };

  struct CpuSample {
    Nanos time;
    Nanos weight;
    StackId stack;
  };

  struct Account {
    // Tells the thread from a later one with its id.
    Nanos started = 0;
    SharedThreadLabel label;
    Nanos accounted_until = 0;
    // Where it was last seen, unless it was running.
    std::optional<Wait> wait;
    // Not yet written. Either may be negative, since the counters lag.
    Nanos waited = 0;
    Nanos ran = 0;
    std::vector<CpuSample> samples;
  };
  using Watch = ThreadWatch<Account>;

  struct Watched {
    Watch watch;
    uint64_t order = 0;
    uint64_t thread_changes = UINT64_MAX;
  };

  Account* account_of(ProcessId process, ThreadId thread);
  void look(Nanos now, bool sweep);
  void match_threads(RecordedProcess& process, Watched& watched, Nanos now);
  void observe(RecordedProcess& process, Watch::Thread& thread, const os::ThreadActivity& before, Nanos now);
  std::optional<Wait> read_wait(RecordedProcess& process, Watch::Thread& thread, Nanos now);
  // Writes all time up to `now`.
  void write(Nanos now, bool ends_chunk);
  void finish(Account& account, Nanos now);
  void write_waited(Account& account, Nanos now);
  void write_ran(Account& account, Nanos now, bool is_last_chance);
  void write_event(const Account& account, Nanos end, Nanos length, const Wait& wait);

  Pipeline& pipeline_;
  // 0 while it is off.
  Nanos period_ = 0;
  Nanos started_ = 0;
  Nanos next_poll_ = 0;
  Nanos last_write_ = 0;
  std::map<ProcessId, Watched> watched_;
  std::vector<uint8_t> stack_;
};

}  // namespace nfr::jfr
