#pragma once

#include <memory>
#include <span>
#include <string>

#include "runtime/host/wait.hpp"
#include "runtime/ids.hpp"
#include "runtime/process/process_files.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

// Memory that an agent shares with the recorder. The agent can write anything to it, but not shrink it.
class AgentMemory {
 public:
  virtual ~AgentMemory() = default;
  // As the system vouches for it, not as the agent claims.
  virtual ProcessId process() const = 0;
  // With the rights that it had when it called.
  virtual std::shared_ptr<const ProcessFiles> files() const = 0;
  virtual std::span<uint8_t> bytes() = 0;
  // False if the recorder has room for its first page only, which is enough to turn the agent away.
  virtual bool is_whole() const = 0;
  // Makes the 32 bits at this offset, the same for all agents, other than 0, and has the system change them
  // when this process dies; see agent_port::is_cut. The latter may be beyond the system.
  virtual void tie_lifeline(size_t offset) = 0;
};

// The recorder's end of agent_port::share_with_recorder.
class AgentListener {
 public:
  virtual ~AgentListener() = default;
  // What an agent needs to get in. It holds a secret, so only the recorded programs may see it.
  virtual std::string address() const = 0;
  virtual void add_handles(WaitSet& waits) const = 0;
  // The next agent that has called, or null. Never blocks.
  virtual std::unique_ptr<AgentMemory> accept() = 0;
  // Those whose memory accept() has meanwhile been unable to take at all.
  virtual std::vector<ProcessId> take_missed_callers() = 0;
  // Those that accept() has meanwhile found to call agent_port::call_about_events.
  virtual std::vector<ProcessId> take_event_callers() = 0;
  // Whether accept() has meanwhile met a call that only wakes the recorder.
  virtual bool take_wake_up() = 0;
};

// Agents sample at `first_interval` until the recorder has accepted them and says otherwise.
Result<std::unique_ptr<AgentListener>> listen_for_agents(Nanos first_interval);

}  // namespace nfr::os
