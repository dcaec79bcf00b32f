#pragma once

#include <set>

#include "jfr/sources/agent_connection.hpp"
#include "jfr/sources/cover.hpp"

namespace nfr::jfr {

// Has the agents leave out their brief children, and accounts for those; see transport/brief_children.hpp. It
// does so only while `cover` could sample one that turns out to be long.
class ChildThinning {
 public:
  using Connections = std::map<ProcessId, std::unique_ptr<AgentConnection>>;

  ChildThinning(const Connections& connections, Cover& cover) : connections_(connections), cover_(cover) {}

  // Before a process's connection is closed.
  void on_disconnect(ProcessId process, Pipeline& pipeline);
  // Once a round.
  void update(Pipeline& pipeline);
  bool is_active() const { return !leaving_out_.empty(); }

 private:
  struct Parent {
    BriefChildLedger ledger;
    uint32_t left_out = 0;
  };

  void count_left_out(ProcessId process, Pipeline& pipeline);
  void tell_agent(ProcessId process);

  const Connections& connections_;
  Cover& cover_;
  std::map<ProcessId, Parent> parents_;
  std::set<ProcessId> leaving_out_;
  // The programs that have had their notice.
  std::set<std::string> noticed_;
};

}  // namespace nfr::jfr
