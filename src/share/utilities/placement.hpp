#pragma once

#include <array>
#include <string>
#include <string_view>

namespace nfr {

// Where a process runs. All but the pod's name follows from the path of its control group, so a recording
// holds only these two. Each is empty where there is none.
struct Placement {
  std::string control_group;
  std::string pod_name;

  // The 64 digits that Docker, containerd, CRI-O and Podman give it, or the name that LXC does.
  std::string container() const;
  std::string pod_uid() const;
  // The name, or else the UID.
  std::string pod() const { return pod_name.empty() ? pod_uid() : pod_name; }
  // The innermost of systemd's services and scopes, unless that is only a container's.
  std::string unit() const;
};

// What users can pick and group processes by.
struct PlacementPart {
  std::string_view name;
  // As in "Only these containers, by id or its beginning".
  std::string_view help;
  std::string (*of)(const Placement&);
  // Besides the value itself, which may be a glob, what else a user may say for it.
  bool (*has_alias)(const Placement&, std::string_view word);

  bool matches(const Placement& placement, std::string_view pattern) const;
};

inline constexpr size_t kPlacementPartCount = 4;
extern const std::array<PlacementPart, kPlacementPartCount> kPlacementParts;

}  // namespace nfr
