#include "cli/with_jfr/scope_options.hpp"

#include <algorithm>

#include "cli/with_jfr/recorder_arguments.hpp"
#include "utilities/text.hpp"

namespace nfr::cli {

void ScopeOptions::declare_trees(Options& options, const std::string& pid_help) {
  options.repeated_option("-p,--pid", "PID", ids_, pid_help);
  options.repeated_option("--name", "GLOB", request_.names,
                          "Those with this name, also ones that start later");
}

void ScopeOptions::declare_wholes(Options& options) {
  options.repeated_option("--cgroup", "PATH", control_groups_, "All that runs in this cgroup, or below it");
  options.flag("--all", request_.is_machine, "All that runs on the machine");
}

Result<jfr::ScopeRequest> ScopeOptions::resolve() const {
  jfr::ScopeRequest request = request_;
  for (const std::string& list : ids_) {
    std::vector<std::string_view> words = split(list, ", \n");
    if (words.empty()) words.emplace_back(list);
    for (const std::string_view word : words) {
      const Result<ProcessId> id = parse_process_id(std::string(word));
      if (!id) return Error{"--pid: " + id.error().message};
      if (std::ranges::count(request.processes, *id) == 0) request.processes.push_back(*id);
    }
  }
  if (std::ranges::count(request.names, "") > 0) return Error{"--name: the name is empty"};
  if (std::ranges::count(control_groups_, "") > 0) return Error{"--cgroup: the path is empty"};
  if (control_groups_.size() > 1) return Error{"--cgroup: name one group. Those below it come with it."};
  if (!control_groups_.empty()) request.control_group = control_groups_[0];
  const bool has_trees = !request.processes.empty() || !request.names.empty();
  if ((request.is_whole() && has_trees) || (request.is_machine && !control_groups_.empty()))
    return Error{"--all and --cgroup each stand alone: leave out the other ways of picking processes."};
  return request;
}

}  // namespace nfr::cli
