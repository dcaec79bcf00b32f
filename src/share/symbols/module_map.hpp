#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "symbols/module.hpp"

namespace nfr {

struct MappedModule {
  MappedModule(std::shared_ptr<const Module> mapped, Address load_bias)
      : start(load_bias + mapped->file().lowest_address()),
        end(load_bias + mapped->file().highest_address()),
        bias(load_bias),
        module(std::move(mapped)) {}

  // Not just a piece of its code, mapped a second time.
  bool is_whole() const { return start == bias + module->file().lowest_address(); }
  bool contains(Address address) const { return address >= start && address < end; }

  Address start;
  Address end;
  // Added to the file's addresses.
  Address bias;
  std::shared_ptr<const Module> module;
};

// The modules of a process at one moment.
class ModuleMap {
 public:
  // False, and nothing changes, if its addresses are taken or it has none.
  bool add(const MappedModule& mapped) {
    if (mapped.start >= mapped.end || overlaps(mapped.start, mapped.end)) return false;
    modules_.insert(std::ranges::upper_bound(modules_, mapped.start, {}, &MappedModule::start), mapped);
    return true;
  }

  // Every module that reaches into the range.
  void remove(Address start, Address end) {
    std::erase_if(modules_,
                  [&](const MappedModule& mapped) { return mapped.start < end && start < mapped.end; });
  }

  bool overlaps(Address start, Address end) const {
    const auto after = std::ranges::upper_bound(modules_, start, {}, &MappedModule::start);
    return find(start) != nullptr || (after != modules_.end() && after->start < end);
  }

  const MappedModule* find(Address address) const {
    const auto after = std::ranges::upper_bound(modules_, address, {}, &MappedModule::start);
    return after != modules_.begin() && std::prev(after)->contains(address) ? &*std::prev(after) : nullptr;
  }

  const std::vector<MappedModule>& modules() const { return modules_; }

 private:
  std::vector<MappedModule> modules_;
};

}  // namespace nfr
