#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/process/process_files.hpp"
#include "symbols/debug_budget.hpp"

namespace nfr {

inline constexpr std::string_view kSystemDebugDirectory = "/usr/lib/debug";

// Where the debug files of a module are looked for, and what reading them may cost.
struct DebugPlaces {
  // The user's own, and the system's.
  std::vector<std::string> directories;
  // For every path that the module leads to.
  std::shared_ptr<const os::ProcessFiles> files = std::make_shared<os::ProcessFiles>();
  std::shared_ptr<DebugBudget> budget = std::make_shared<DebugBudget>();
};

}  // namespace nfr
