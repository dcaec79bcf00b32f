#pragma once

// What all the ways to run another program share.

#include "posix/agent/environment.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/scratch_memory.hpp"
#include "posix/agent/signal_mask.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {

// The environment to give a program: with the agent if that fits, and otherwise without.
class NextEnvironment {
 public:
  NextEnvironment(const Program& program, char* const* variables);

  char* const* get() const { return variables_; }
  // Its memory is never freed.
  void keep() { memory_.keep(); }

 private:
  ChildEnvironment changes_;
  ScratchMemory memory_;
  char* const* variables_;
};

// Calls `run` with the environment for the program, under the mask that the caller believes in.
template <typename Run>
auto run_program(const Program& program, char* const* variables, Run run) {
  if (recorder_address() == nullptr) return run(variables);
  const NextEnvironment environment(program, variables);
  const TrueSignalMask true_mask;
  return run(environment.get());
}

int spawn(Spawn function, const Program& program, pid_t* child, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, char* const* arguments, char* const* variables);

}  // namespace nfr::agent_port
