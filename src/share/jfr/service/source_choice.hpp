#pragma once

// Which source a recording uses, and why.

#include "jfr/service/agent_plan.hpp"
#include "jfr/service/console.hpp"
#include "jfr/sources/cover.hpp"
#include "runtime/process/access.hpp"
#include "runtime/process/launcher.hpp"

namespace nfr::jfr {

// Without a process, for a program that is to be launched.
os::Access access_to_source(SourceKind kind, std::optional<ProcessId> process);

// Whether "auto" may take `suspend`, which can cut a write short. A recording that is always on must not.
enum class Stops { kAllowed, kForbidden };

// A source that works from outside. For "auto" it is the least intrusive one that gives stacks.
// The error says what stands in the way of each, and what would help.
Result<ChosenSource> open_source(SourceKind kind, const SourceTarget& target, Console& console,
                                 Stops stops = Stops::kAllowed);

// What covers for the agent. Nothing does if that was asked for by name.
CoverPolicy cover_policy(SourceKind asked, Stops stops);

// How a program is to be recorded, as far as that is known before it starts.
struct LaunchPlan {
  // As it was asked for.
  SourceKind source = SourceKind::kAutomatic;
  bool uses_agent = true;
  // If it does not, `library` is empty, and `obstacle` is why "auto" has passed the agent over.
  AgentPlan agent;
  bool is_go = false;
  Stops stops = Stops::kAllowed;
  // Empty if the program gets the hooks.
  std::string hook_obstacle;

  os::AgentInvitation invitation(std::string address) const {
    return {agent.library, std::move(address), hook_obstacle.empty()};
  }
  std::string why_the_agent() const;
  // For the process that is about to run the program.
  Result<ChosenSource> open(ProcessId process, Nanos interval, Console& console) const;
};

Result<LaunchPlan> plan_launch(const std::string& program_path, SourceKind source, Stops stops,
                               bool wants_hooks);

}  // namespace nfr::jfr
