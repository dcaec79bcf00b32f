#pragma once

#include <string>
#include <vector>

#include "jfr/process/scope.hpp"

namespace nfr::jfr {

// The running processes that a user has asked for: some trees, or else a control group, or else the machine.
struct ScopeRequest {
  std::vector<ProcessId> processes;
  // Globs, for a program's file name or the name that a process has given itself.
  std::vector<std::string> names;
  std::string control_group;
  bool is_machine = false;

  bool is_whole() const { return is_machine || !control_group.empty(); }
  bool is_empty() const { return !is_whole() && processes.empty() && names.empty(); }
  bool is_one_tree() const { return processes.size() == 1 && names.empty(); }
  // As in "processes 12, 14 and those named nginx".
  std::string title() const;
  // Nothing is left of the scope that was opened for it, and nothing can join.
  bool is_gone(const Scope& opened) const;
  // Null unless it is_whole().
  Result<std::shared_ptr<os::ProcessSet>> open_whole() const;
};

}  // namespace nfr::jfr
