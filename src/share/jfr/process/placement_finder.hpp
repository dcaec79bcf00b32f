#pragma once

#include <memory>

#include "runtime/ids.hpp"
#include "utilities/hash_map.hpp"
#include "utilities/placement.hpp"

namespace nfr::jfr {

// Gives the processes of one control group one Placement.
class PlacementFinder {
 public:
  // Null for an empty `control_group`. A pod's name comes from the member's environment.
  std::shared_ptr<const Placement> find(const std::string& control_group, ProcessId member);

 private:
  HashMap<std::string, std::shared_ptr<const Placement>> known_;
};

}  // namespace nfr::jfr
