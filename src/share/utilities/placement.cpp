#include "utilities/placement.hpp"

#include <algorithm>

#include "utilities/text.hpp"

namespace nfr {
namespace {

// ID, or RUNTIME-ID.scope. A monitor such as conmon has the id in its name, but runs outside the container.
std::string_view container_in(std::string_view part) {
  constexpr size_t kIdLength = 64;
  constexpr std::string_view kOfLxc = "lxc.payload.";
  if (part.starts_with(kOfLxc)) return part.substr(kOfLxc.size());
  if (part.find("conmon-") != std::string_view::npos) return "";
  if (part.ends_with(".scope")) part = part.substr(0, part.rfind('.'));
  const std::string_view id = part.substr(part.find_last_of("-:") + 1);
  return id.size() == kIdLength && id.find_first_not_of("0123456789abcdef") == std::string_view::npos ? id
                                                                                                      : "";
}

}  // namespace

std::string Placement::container() const {
  std::string_view innermost;
  for (const std::string_view part : split(control_group, "/")) {
    if (const std::string_view id = container_in(part); !id.empty()) innermost = id;
  }
  return std::string(innermost);
}

// podUID, or under systemd kubepods-CLASS-podUID.slice with _ for -. A static pod's UID has no dashes.
std::string Placement::pod_uid() const {
  constexpr size_t kShortest = 32;
  std::string uid;
  for (const std::string_view part : split(control_group, "/")) {
    const size_t at = part.rfind("pod");
    if (at == std::string_view::npos || (at > 0 && part[at - 1] != '-')) continue;
    std::string_view rest = part.substr(at + 3);
    rest = rest.substr(0, rest.find(".slice"));
    if (rest.size() >= kShortest && rest.find_first_not_of("0123456789abcdef-_") == std::string_view::npos)
      uid = rest;
  }
  std::ranges::replace(uid, '_', '-');
  return uid;
}

std::string Placement::unit() const {
  std::string_view innermost;
  for (const std::string_view part : split(control_group, "/")) {
    if ((part.ends_with(".service") || part.ends_with(".scope")) && container_in(part).empty())
      innermost = part;
  }
  return std::string(innermost);
}

bool PlacementPart::matches(const Placement& placement, std::string_view pattern) const {
  const std::string value = of(placement);
  return !value.empty() && !pattern.empty() &&
         (matches_glob(pattern, value) || has_alias(placement, pattern));
}

constexpr std::array<PlacementPart, kPlacementPartCount> kPlacementParts = {
    {{"cgroup", "Only these cgroups and those below them, by path or glob",
      [](const Placement& placement) { return placement.control_group; },
      [](const Placement& placement, std::string_view word) {
        const std::string top = (word.starts_with('/') ? "" : "/") + std::string(word);
        return (placement.control_group + '/').starts_with(top.ends_with('/') ? top : top + '/');
      }},
     {"container", "Only these containers, by id or its beginning",
      [](const Placement& placement) { return placement.container(); },
      [](const Placement& placement, std::string_view word) {
        const std::string id = placement.container();
        return !from_hex(id).empty() && id.starts_with(word);
      }},
     {"pod", "Only these pods, by name, glob or UID",
      [](const Placement& placement) { return placement.pod(); },
      [](const Placement& placement, std::string_view word) { return placement.pod_uid() == word; }},
     {"unit", "Only these systemd units, by name or glob",
      [](const Placement& placement) { return placement.unit(); },
      [](const Placement& placement, std::string_view word) {
        return placement.unit() == std::string(word) + ".service";
      }}}};

}  // namespace nfr
