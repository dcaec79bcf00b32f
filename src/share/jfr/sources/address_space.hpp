#pragma once

#include "jfr/sources/sample_source.hpp"

namespace nfr::jfr {

// How much of a stack to copy, for a thread whose stack's bounds nobody has told.
class StackExtents {
 public:
  static constexpr size_t kLargestCopy = 2 << 20;

  explicit StackExtents(std::vector<Address> writable_ends = {}) : ends_(std::move(writable_ends)) {}
  size_t size_above(Address stack_pointer) const;

 private:
  std::vector<Address> ends_;
};

// The modules of a process that has no agent to report them.
class AddressSpace {
 public:
  // At an exec.
  void forget_program();
  // Asks the system.
  void refresh(ProcessId process, ModuleCache& cache);
  // For a source that is told of each new mapping. It replaces what it overlaps.
  void map(ProcessId process, const os::CodeMapping& mapping, ModuleCache& cache);

  // For a source that is not told. It checks the modules on the stack against the process, and looks for new
  // ones. `time` is when the stack was copied.
  const Walk& unwind_checked(RecordedProcess& process, ThreadId thread, Nanos time, const StackSample& sample,
                             const SampleSink& sink);

  // Neither changes once it has been handed out.
  const std::shared_ptr<const ModuleMap>& modules() const { return modules_; }
  const std::shared_ptr<const StackExtents>& stack_extents() const { return extents_; }

 private:
  ModuleCache::Files files_of(ProcessId process);
  const MappedModule* find_replaced(ProcessId process, ThreadId thread, Nanos time, const Walk& walk);

  std::shared_ptr<const ModuleMap> modules_ = std::make_shared<ModuleMap>();
  std::shared_ptr<const StackExtents> extents_ = std::make_shared<StackExtents>();
  ModuleCache::Files files_;
  // What modules_ was made from, where it was made by refresh().
  std::vector<os::CodeMapping> mappings_;
  // A stack that was copied earlier is not worth a refresh, or cannot be named by one.
  Nanos next_refresh_ = 0;
  // By module id, when it was last seen to be in place.
  HashMap<uint64_t, Nanos> verified_;
};

}  // namespace nfr::jfr
