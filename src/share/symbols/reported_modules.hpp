#pragma once

#include "symbols/module_map.hpp"

namespace nfr {

// The modules of a process, as its agent or the kernel reports their coming and going.
class ReportedModules {
 public:
  ReportedModules() = default;
  explicit ReportedModules(const ModuleMap& modules) : all_(std::make_shared<ModuleMap>(modules)) {}

  // It replaces what it overlaps.
  void load(const MappedModule& mapped, bool is_permanent);
  // Every module that reaches into the range, unless one is permanent.
  void unload(Address start, Address end);
  // One that the recorder has found by itself. Nobody will report its going, so it counts only until the
  // next change. False if its addresses are taken.
  bool add_unlisted(const MappedModule& mapped);

  const ModuleMap& all() const { return *all_; }
  const ModuleMap& permanent() const { return permanent_; }

 private:
  ModuleMap& own_map();

  // A copy shares it until either changes, which makes a fork cheap.
  std::shared_ptr<ModuleMap> all_ = std::make_shared<ModuleMap>();
  ModuleMap permanent_;
  std::vector<Address> unlisted_starts_;
};

}  // namespace nfr
