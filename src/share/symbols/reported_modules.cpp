#include "symbols/reported_modules.hpp"

#include <utility>

namespace nfr {

ModuleMap& ReportedModules::own_map() {
  if (all_.use_count() > 1) all_ = std::make_shared<ModuleMap>(*all_);
  return *all_;
}

void ReportedModules::unload(Address start, Address end) {
  if (permanent_.overlaps(start, end)) return;
  for (const Address unlisted : std::exchange(unlisted_starts_, {})) own_map().remove(unlisted, unlisted + 1);
  if (all_->overlaps(start, end)) own_map().remove(start, end);
}

void ReportedModules::load(const MappedModule& mapped, bool is_permanent) {
  if (permanent_.overlaps(mapped.start, mapped.end)) return;
  unload(mapped.start, mapped.end);
  own_map().add(mapped);
  if (is_permanent) permanent_.add(mapped);
}

bool ReportedModules::add_unlisted(const MappedModule& mapped) {
  if (all_->overlaps(mapped.start, mapped.end) || !own_map().add(mapped)) return false;
  unlisted_starts_.push_back(mapped.start);
  return true;
}

}  // namespace nfr
