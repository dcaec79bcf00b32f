#pragma once

#include "jfr/sources/source.hpp"
#include "runtime/agent/agent_listener.hpp"
#include "transport/ring_reader.hpp"
#include "transport/stack_restorer.hpp"

namespace nfr::jfr {

// The records of one agent, from a fork or exec to the next exec or the exit. They are untrusted: what is
// malformed or impossible is dropped and counted.
class AgentConnection {
 public:
  AgentConnection(std::unique_ptr<os::AgentMemory> memory, RingReader ring);
  AgentConnection(const AgentConnection&) = delete;
  // Tells the agent to stop.
  ~AgentConnection() { ring_.close(); }

  void set_interval(Nanos interval);
  // Returns how full the ring was.
  double drain(Pipeline& pipeline, RingReader::Writers writers);

 private:
  bool handle(RecordKind kind, ByteSpan bytes, Pipeline& pipeline);
  bool on_process_start(const ProcessStartRecord& record, ByteSpan text, Pipeline& pipeline);
  bool on_module(const ModuleRecord& record, ByteSpan rest, RecordedProcess& process, Pipeline& pipeline);
  bool on_sample(const SampleRecord& record, ByteSpan stack, RecordedProcess& process, Pipeline& pipeline);
  StackId resolve(const CapturedStack& captured, ByteSpan stack, RecordedProcess& process,
                  Pipeline& pipeline);
  Nanos plausible(Nanos time) const;
  const ModuleCache::Files& files();
  void notice_lost_privileges(Nanos now);

  std::unique_ptr<os::AgentMemory> memory_;
  RingReader ring_;
  ModuleCache::Files files_;
  // They have been read during this drain.
  bool has_fresh_files_ = false;
  Nanos next_rights_check_ = 0;
  ActivityGate rights_gate_;
  StackRestorer stacks_;
  Nanos interval_ = 0;
  bool started_ = false;
  std::string executable_;
  std::string directory_;

  Nanos start_time_ = 0;
  Nanos claimed_cpu_ = 0;
  Nanos lost_cpu_remainder_ = 0;
};

}  // namespace nfr::jfr
