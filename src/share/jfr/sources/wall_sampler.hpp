#pragma once

#include "jfr/sources/address_space.hpp"
#include "jfr/sources/thread_watch.hpp"
#include "runtime/process/thread_probe.hpp"

namespace nfr::jfr {

// Accounts for the whole time of each of the tree's threads, whatever the source.
//
// The scheduler's counters say exactly how long a thread ran or was ready to. That time is shared among its
// CPU samples, and the rest among the waits that it was seen in. No thread is ever woken or stopped for this.
class WallSampler final : public SampleObserver {
 public:
  WallSampler(ChunkWriter& writer, const SampleSink& sink, Nanos period);

  Nanos period() const { return period_; }
  Nanos next_due() const { return next_poll_; }
  void poll(Nanos now);
  void on_cpu_sample(ProcessId process, ThreadId thread, Nanos time, Nanos weight, PoolKey stack) override;
  void on_pause(ProcessId process, ThreadId thread, Nanos length) override;
  // Writes all time up to `now`. That is due at the end of a chunk, whose keys it holds.
  void write(Nanos now, bool ends_chunk);
  // The process has ended.
  void release(ProcessId process, Nanos now);

 private:
  struct Wait {
    os::ThreadState state = os::ThreadState::sleeping;
    os::ThreadWait where;
    Walk walk;
    // What the walk points into.
    std::shared_ptr<const ModuleMap> modules;
    PoolKey stack = PoolKey::null;
  };

  struct CpuSample {
    Nanos time;
    Nanos weight;
    PoolKey stack;
  };

  struct Account {
    // Tells the thread from a later one with its id.
    Nanos started = 0;
    PoolKey key = PoolKey::null;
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
    AddressSpace space;
  };

  Account* account_of(ProcessId process, ThreadId thread);
  void look(Nanos now, bool sweep);
  void match_threads(RecordedProcess& process, Watched& watched, Nanos now);
  void observe(RecordedProcess& process, Watched& watched, Watch::Thread& thread,
               const os::ThreadActivity& before, Nanos now);
  std::optional<Wait> read_wait(RecordedProcess& process, Watched& watched, Watch::Thread& thread, Nanos now);
  void refresh_keys(RecordedProcess& process, Watch::Thread& thread);
  PoolKey stack_of(RecordedProcess& process, const Wait& wait, Nanos now);
  void finish(Account& account, Nanos now);
  void write_waited(Account& account, Nanos now);
  void write_ran(Account& account, Nanos now, bool is_last_chance);

  ChunkWriter& writer_;
  SampleSink sink_;
  Nanos period_;
  Nanos started_;
  Nanos next_poll_ = 0;
  Nanos last_write_;
  uint64_t keys_chunk_ = 0;
  std::map<ProcessId, Watched> watched_;
  std::vector<uint8_t> stack_;
};

}  // namespace nfr::jfr
