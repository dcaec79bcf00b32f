#pragma once

// An agent opens the recorder's named pipe, writes one message, and leaves. Only their user may open it.
//
// The ring is a System V segment. Unlike a shared file it cannot be shrunk, and the system says which process
// has made it. The recorder marks it for removal as soon as it has it.

#include <cstdint>
#include <cstring>

#include "posix/agent_address.hpp"

namespace nfr::os {

class AgentPipePath {
 public:
  // `name` has kAgentTokenSize characters.
  explicit AgentPipePath(const char* name) {
    std::memcpy(path_, kPrefix, sizeof kPrefix - 1);
    std::memcpy(path_ + sizeof kPrefix - 1, name, kAgentTokenSize);
  }

  const char* get() const { return path_; }

 private:
  static constexpr char kPrefix[] = "/tmp/.nfr_agent";

  char path_[sizeof kPrefix + kAgentTokenSize] = {};
};

// So short that the system writes it whole or not at all.
struct AgentPipeMessage {
  enum class Kind : int32_t { kRing, kEvents, kWakeUp };

  char secret[kAgentTokenSize];
  Kind kind;
  int32_t process;
  int32_t segment;
};

}  // namespace nfr::os
