#pragma once

// The two variables that carry the agent from one program to the next.

#include <cstddef>

namespace nfr::agent_port {

// The invitation in this program's environment, or null. If the program that started this one meant it
// to have no such variables, they are taken out of sight.
const char* take_invitation();

// The whole entry of os::kOptionsVariable, or null if it is missing or blank.
const char* options_entry();

// Adds the agent to this program's own environment, for the children that no wrapper sees.
void extend_invitation();
// Takes the agent out of this program's own environment, which system() and popen() pass on unseen.
void withdraw_invitation();

// Rewrites an environment for exec. The caller provides the memory.
class ChildEnvironment {
 public:
  // With `added_openly`, the program that gets it keeps what was added in sight.
  enum class Agent { kRemoved, kAdded, kAddedOpenly };

  ChildEnvironment(char* const* variables, Agent agent);

  // 0 if the environment is right as it is.
  size_t memory_needed() const;
  char* const* build(void* memory) const;

 private:
  char* const* variables_;
  bool wants_agent_;
  size_t count_ = 0;
  const char* preload_ = nullptr;
  bool hidden_;
  bool has_library_ = false;
  bool lacks_address_ = false;
};

}  // namespace nfr::agent_port
