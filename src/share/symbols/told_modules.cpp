#include "symbols/told_modules.hpp"

#include <utility>

namespace nfr {

ModuleMap& ToldModules::own_map() {
  if (all_.use_count() > 1) all_ = std::make_shared<ModuleMap>(*all_);
  return *all_;
}

void ToldModules::remove(Address start, Address end) {
  for (const Address untold : std::exchange(untold_starts_, {})) own_map().remove(untold, untold + 1);
  if (all_->overlaps(start, end)) own_map().remove(start, end);
}

void ToldModules::load(const MappedModule& mapped, bool is_permanent) {
  if (permanent_.overlaps(mapped.start, mapped.end)) return;
  remove(mapped.start, mapped.end);
  own_map().add(mapped);
  if (is_permanent) permanent_.add(mapped);
}

void ToldModules::unload(Address address) {
  if (permanent_.find(address) == nullptr) remove(address, address + 1);
}

bool ToldModules::add_untold(const MappedModule& mapped) {
  if (all_->overlaps(mapped.start, mapped.end) || !own_map().add(mapped)) return false;
  untold_starts_.push_back(mapped.start);
  return true;
}

}  // namespace nfr
