#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/process/process_files.hpp"
#include "symbols/debug_budget.hpp"
#include "symbols/debug_locator.hpp"

namespace nfr {

inline constexpr std::string_view kSystemDebugDirectory = "/usr/lib/debug";

// Where the debug files of a module are looked for, and what reading them may cost.
struct DebugPlaces {
  // The user's own, and the system's.
  std::vector<std::string> directories;
  // For every path that the module leads to.
  std::shared_ptr<const os::ProcessFiles> files = std::make_shared<os::ProcessFiles>();
  std::shared_ptr<DebugBudget> budget = std::make_shared<DebugBudget>();
  // They are asked in turn, when no path has led to the file.
  std::vector<std::shared_ptr<DebugLocator>> locators;
  // It is told of debug data that is there, or is referred to, and cannot be used.
  std::function<void(std::string problem)> report = [](const std::string&) {};

  // The user's folders, whatever their layout, and then the system's.
  static DebugPlaces with_folders(const std::vector<std::string>& folders) {
    DebugPlaces places{folders};
    places.directories.emplace_back(kSystemDebugDirectory);
    for (const std::string& folder : folders) places.locators.push_back(make_folder_locator(folder));
    return places;
  }
};

}  // namespace nfr
