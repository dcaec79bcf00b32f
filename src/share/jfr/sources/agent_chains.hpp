#pragma once

#include "jfr/sources/pipeline.hpp"
#include "transport/records.hpp"

namespace nfr::jfr {

// Puts together the chains of interpreted frames that one agent sends. Threads have the agent's ids here.
class AgentChains {
 public:
  // False if the record is not one of a chain's, or is malformed.
  bool handle(RecordKind kind, ByteSpan bytes, RecordedProcess& process, Pipeline& pipeline);
  // For the record that follows the thread's frames.
  Chain take(ThreadId thread, const interpreters::ChainSummary& summary, RecordedProcess& process,
             Pipeline& pipeline);
  std::optional<Chain> take_of_event(ThreadId thread, uint64_t end_ticks);

 private:
  bool add_frames(ByteReader in);

  ChainDecoder decoder_;
  HashMap<ThreadId, std::vector<interpreters::ChainFrame>> frames_;
  // By the event's end, and its thread.
  std::multimap<std::pair<uint64_t, ThreadId>, Chain> of_events_;
  size_t links_of_events_ = 0;
};

}  // namespace nfr::jfr
