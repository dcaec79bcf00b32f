#pragma once

#include <map>

#include "symbols/recorded_build.hpp"

namespace nfr::jfr {

// A module of a recording that is being named afterwards, and how that went.
struct LateModule {
  std::string name;
  RecordedBuild build;
  // Its frames do not say which of several builds with that name they are of.
  bool is_ambiguous = false;
  // It is generated code or the kernel, of which there is no file.
  bool has_no_file = false;
  bool is_searched = false;
  std::optional<BuildNames> found;
  // Frames have been given a name or a line.
  bool has_gained = false;
  // Some of those had only their function's address.
  bool has_gained_names_only = false;
  // CPU samples that are still in its unnamed code, and that pass through such code.
  uint64_t unnamed_samples = 0;
  uint64_t unnamed_total = 0;
  // By address. It is empty where there is no symbol.
  HashMap<uint64_t, std::vector<SourceFrame>> answers;
};

// The modules of a recording. A module's files are searched for when one of its frames first lacks something.
class ModuleLedger {
 public:
  explicit ModuleLedger(DebugPlaces places) : places_(std::move(places)) {}

  LateModule& module(const std::string& name, const std::string& build_id);
  // The frames at that address, or none. They last until the next call.
  std::span<const SourceFrame> describe(LateModule& module, uint64_t address);
  const std::map<std::pair<std::string, std::string>, LateModule>& modules() const { return modules_; }

 private:
  const DebugPlaces places_;
  std::map<std::pair<std::string, std::string>, LateModule> modules_;
};

}  // namespace nfr::jfr
