#pragma once

#include "jfr/sources/agent_chains.hpp"
#include "jfr/sources/brief_child_ledger.hpp"
#include "jfr/sources/hooks/hook_connection.hpp"
#include "jfr/sources/off_tick_timers.hpp"
#include "jfr/sources/source.hpp"
#include "runtime/agent/agent_listener.hpp"
#include "transport/ring_reader.hpp"
#include "transport/stack_restorer.hpp"

namespace nfr::jfr {

// The records of one agent, from a fork or exec to the next exec or the exit. They are untrusted: what is
// malformed or impossible is dropped and counted.
class AgentConnection final : private CaptureReader {
 public:
  // `timers` is null where there are none.
  AgentConnection(std::unique_ptr<os::AgentMemory> memory, RingReader ring, os::SignalTimers* timers,
                  HookContext& hooks);
  AgentConnection(const AgentConnection&) = delete;
  // Tells the agent to stop.
  ~AgentConnection() override {
    timers_.stop_all();
    ring_.close();
  }

  void set_interval(Nanos interval);
  // Returns how full the ring was.
  double drain(Pipeline& pipeline, RingReader::Writers writers);
  // These do nothing for an agent without hooks. The ring must have been drained for the last two.
  void apply_hook_settings();
  void write_heap(Pipeline& pipeline);
  void write_last_heap(Pipeline& pipeline, bool has_run_another_program);
  std::optional<Chain> take_event_chain(ThreadId thread, uint64_t end_ticks) {
    return chains_.take_of_event(thread, end_ticks);
  }

  BriefChildren& brief_children() { return ring_.brief_children(); }
  void note_events() { is_eventful_ = true; }
  // Nothing if it speaks neither for nor against leaving its kind out.
  std::optional<ChildRun> run_so_far() const;

 private:
  bool handle(RecordKind kind, ByteSpan bytes, Pipeline& pipeline);
  bool handle_fate(RecordKind kind, ByteSpan bytes, RecordedProcess& process, Pipeline& pipeline);
  bool handle_activity(RecordKind kind, ByteSpan bytes, RecordedProcess& process, Pipeline& pipeline);
  bool on_process_start(const ProcessStartRecord& record, ByteSpan text, Pipeline& pipeline);
  bool on_module(const ModuleRecord& record, ByteSpan rest, RecordedProcess& process, Pipeline& pipeline);
  bool on_sample(const SampleRecord& record, ByteSpan stack, RecordedProcess& process, Pipeline& pipeline);
  StackId resolve(const CapturedStack& captured, ByteSpan stack, Start start, RecordedProcess& process,
                  Pipeline& pipeline) override;
  Nanos plausible(Nanos time) const override;
  const ModuleCache::Files& files();
  void notice_lost_privileges(Nanos now);

  std::unique_ptr<os::AgentMemory> memory_;
  RingReader ring_;
  OffTickTimers timers_;
  ModuleCache::Files files_;
  // They have been read during this drain.
  bool has_fresh_files_ = false;
  Nanos next_rights_check_ = 0;
  ActivityGate rights_gate_;
  StackRestorer stacks_;
  AgentChains chains_;
  std::optional<HookConnection> hooks_;
  // How the process has said that it ends, in the words of nfr.HeapSummary.
  std::string_view end_;
  bool has_forked_ = false;
  bool has_announced_exec_ = false;
  // It has had threads, children or events of its own.
  bool is_eventful_ = false;
  ChildKind kind_ = 0;
  Nanos cpu_at_end_ = 0;
  Nanos interval_ = 0;
  bool started_ = false;
  // Another source covers the process, so only its crash and its end are taken from here.
  bool is_muted_ = false;
  std::string executable_;
  std::string directory_;

  // How far the agent's clock is ahead.
  Nanos clock_offset_ = 0;
  Nanos start_time_ = 0;
  Nanos claimed_cpu_ = 0;
  Nanos lost_cpu_remainder_ = 0;
};

}  // namespace nfr::jfr
