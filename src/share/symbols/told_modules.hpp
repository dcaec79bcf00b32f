#pragma once

#include "symbols/module_map.hpp"

namespace nfr {

// The modules of a process, as its agent tells of their coming and going.
class ToldModules {
 public:
  // It replaces what it overlaps.
  void load(const MappedModule& mapped, bool is_permanent);
  // The one that holds this address.
  void unload(Address address);
  // One that the recorder has found by itself. Nobody will tell of its going, so it counts only until the
  // next change. False if its addresses are taken.
  bool add_untold(const MappedModule& mapped);

  // A map that somebody else holds does not change.
  const std::shared_ptr<ModuleMap>& all() const { return all_; }
  const ModuleMap& permanent() const { return permanent_; }

 private:
  ModuleMap& own_map();
  void remove(Address start, Address end);

  std::shared_ptr<ModuleMap> all_ = std::make_shared<ModuleMap>();
  ModuleMap permanent_;
  std::vector<Address> untold_starts_;
};

}  // namespace nfr
