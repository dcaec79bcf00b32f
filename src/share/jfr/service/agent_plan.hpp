#pragma once

#include <string>

#include "jfr/process/process_table.hpp"

namespace nfr::jfr {

// Whether and how the agent gets into a program.
struct AgentPlan {
  // What to preload. A static program still gets it, for the sake of its children.
  std::string library;
  // Why the program itself will have no samples; empty if nothing is known to stand in the way.
  std::string obstacle;
  // The obstacle is none to a source that works from outside.
  bool is_open_to_other_sources = false;
};

Result<std::string> find_agent_library(bool with_hooks = false);

// Fails if the agent's library is missing.
Result<AgentPlan> plan_agent(const std::string& program_path, bool with_hooks);

// What an agent is given, so that its hooks work before the recorder has heard of it.
std::string with_hook_settings(std::string address, const Settings& first);

// For a program that this process has launched, and so has its environment. It may be gone already.
ProgramStart describe_launch(const std::string& path, const std::vector<std::string>& arguments);

// For a program that the agent did not enter.
std::string why_no_samples(const std::string& program, const AgentPlan& plan);

}  // namespace nfr::jfr
