#pragma once

#include <map>

#include "symbols/module_cache.hpp"

namespace nfr::jfr {

// Spares a process the system calls that find the modules of its mappings. A file keeps its number while it
// is mapped, so what another process's mapping of it has since been found to be holds for this one's too.
class CheckedFiles {
 public:
  // The mappings of one process.
  struct Mapper {
    // Snapshots of one file system share their numbers, but a container is in a control group of its own.
    uint64_t control_group = 0;
    // It had all of them by then.
    Nanos mapped_by = 0;
  };

  // Null if the file has to be looked at.
  std::shared_ptr<const Module> find(const Mapper& mapper, const os::CodeMapping& mapping) const {
    const auto known = checks_.find(key_of(mapper, mapping));
    if (known == checks_.end()) return nullptr;
    const Check& check = known->second;
    return check.time > mapper.mapped_by && check.path == mapping.path ? check.module.lock() : nullptr;
  }

  // `time` is from before the file was looked at.
  void add(const Mapper& mapper, const os::CodeMapping& mapping, const std::shared_ptr<const Module>& module,
           Nanos time) {
    constexpr size_t kMaxChecks = 8192;
    if (checks_.size() >= kMaxChecks) checks_.clear();
    checks_[key_of(mapper, mapping)] = {mapping.path, module, time};
  }

 private:
  using Key = std::tuple<uint64_t, uint64_t, uint64_t>;

  struct Check {
    std::string path;
    std::weak_ptr<const Module> module;
    Nanos time = 0;
  };

  static Key key_of(const Mapper& mapper, const os::CodeMapping& mapping) {
    return {mapping.file_number, mapping.file_system, mapper.control_group};
  }

  std::map<Key, Check> checks_;
};

}  // namespace nfr::jfr
