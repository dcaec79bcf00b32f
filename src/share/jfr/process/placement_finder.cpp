#include "jfr/process/placement_finder.hpp"

#include "runtime/process/process.hpp"

namespace nfr::jfr {
namespace {

// Kubernetes sets it. The process may have changed it, so anything but a host's name is passed over.
std::string pod_name_of(ProcessId process) {
  constexpr std::string_view kVariable = "HOSTNAME=";
  constexpr size_t kLongest = 253;
  for (const std::string& variable : os::initial_environment(process).value_or({})) {
    if (!variable.starts_with(kVariable)) continue;
    std::string name = variable.substr(kVariable.size());
    if (name.size() <= kLongest &&
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == std::string::npos)
      return name;
  }
  return "";
}

}  // namespace

std::shared_ptr<const Placement> PlacementFinder::find(const std::string& control_group, ProcessId member) {
  constexpr size_t kMaxKnown = 4096;
  if (control_group.empty()) return nullptr;
  if (known_.size() >= kMaxKnown) known_.clear();
  std::shared_ptr<const Placement>& known = known_[control_group];
  if (known == nullptr) known = std::make_shared<Placement>(Placement{control_group});
  if (known->pod_name.empty() && !known->pod_uid().empty()) {
    if (std::string name = pod_name_of(member); !name.empty())
      known = std::make_shared<Placement>(Placement{control_group, std::move(name)});
  }
  return known;
}

}  // namespace nfr::jfr
