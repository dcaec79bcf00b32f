#pragma once

#include "cli/command.hpp"
#include "jfr/process/scope_request.hpp"

namespace nfr::cli {

// The options that pick running processes.
class ScopeOptions {
 public:
  // -p and --name.
  void declare_trees(Options& options, const std::string& pid_help);
  // --cgroup and --all.
  void declare_wholes(Options& options);

  // As if each had been given with -p.
  void add_processes(std::span<const std::string> words) {
    ids_.insert(ids_.end(), words.begin(), words.end());
  }
  Result<jfr::ScopeRequest> resolve() const;

 private:
  std::vector<std::string> ids_;
  std::vector<std::string> control_groups_;
  jfr::ScopeRequest request_;
};

}  // namespace nfr::cli
