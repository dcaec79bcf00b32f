#pragma once

#include "symbols/module_names.hpp"

namespace nfr {

// A module that is known from a recording, which may be of another machine and another CPU.
struct RecordedBuild {
  // Where it was recorded.
  std::string path;
  // In hexadecimal.
  std::string build_id;
};

struct BuildNames {
  // The file that they come from.
  std::string source;
  // Without content if only a debug file is at hand, or the CPU is too unlike this one.
  std::unique_ptr<Module> module;
  std::unique_ptr<ModuleNames> names;
};

// A file that has the build's instructions: the recorded one, or one that a locator finds.
DebugFile find_code_of_build(const RecordedBuild& build, const DebugPlaces& places);
// Empty if there is no file of that build.
std::optional<BuildNames> find_names_of_build(const RecordedBuild& build, const DebugPlaces& places);

}  // namespace nfr
