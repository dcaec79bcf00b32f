#pragma once

#include <span>
#include <utility>

#include "interpreters/chain.hpp"
#include "symbols/module_cache.hpp"
#include "symbols/reported_modules.hpp"
#include "unwind/stack_sample.hpp"

namespace nfr::jfr {

// How much of a stack to copy, for a thread whose stack's bounds nobody has told.
class StackExtents {
 public:
  static constexpr size_t kMaxCopySize = 2 << 20;

  explicit StackExtents(std::vector<Address> writable_ends = {}) : ends_(std::move(writable_ends)) {}
  // Reads the stack of a thread that stands still at `top` into `buffer`, with its red zone and without
  // `gap`.
  StackSample copy(ProcessId process, ThreadId thread, const Frame& top, interpreters::StackGap gap,
                   std::vector<uint8_t>& buffer) const;

 private:
  size_t size_above(Address stack_pointer) const;

  std::vector<Address> ends_;
};

// The modules of one process, for all sources. It knows them at two moments. The reported ones are as of the
// last record that was read from a ring, and so suit that ring's next stack. The observed ones are as the
// recorder last saw them for itself, and suit a stack that it has just copied. A module is the same in both.
class AddressSpace {
 public:
  const ModuleMap& reported() const { return reported_.all(); }
  // Those of them that can never be unloaded.
  const ModuleMap& permanent() const { return reported_.permanent(); }
  // The reported ones, until the first refresh.
  const ModuleMap& observed() const { return observed_ != nullptr ? observed_->modules : reported(); }
  // It does not change once it has been handed out.
  const std::shared_ptr<const StackExtents>& stack_extents() const { return extents_; }
  // Whether a module has come since the last call.
  bool take_news() { return std::exchange(has_news_, false); }
  // Changes with the modules. A copy starts with the same.
  uint64_t version() const { return version_; }

  // At an exec.
  void forget_program();
  // An agent will report everything anew. Its process's files are opened with these rights at most.
  void expect_agent(ModuleCache::Files files);

  // Asks the system, and remembers the answer for when the process is gone.
  ModuleCache::Files files_of(ProcessId process);

  // From an agent. It replaces what it overlaps.
  void load(const MappedModule& mapped, bool is_permanent);
  void unload(Address address);
  // For code that the loader does not list: from dlmopen, or mapped by the program itself.
  bool add_unlisted(ProcessId process, Address address, ModuleCache& cache);

  // From the kernel. A module replaces what it overlaps, and other memory the modules that have gone.
  void map(ProcessId process, const os::CodeMapping& mapping, ModuleCache& cache);
  // The same, with the mapping's module if it has one.
  void place(ProcessId process, const os::CodeMapping& mapping, const std::optional<MappedModule>& mapped);
  // For a source whose reports begin now, or have a gap.
  void assume_reported(ProcessId process, ModuleCache& cache);

  // Asks the system. True if the observed modules have changed.
  bool refresh(ProcessId process, ModuleCache& cache);
  // The same, unless that cannot help a stack that was copied at `time`, or has just been in vain.
  bool refresh_for(ProcessId process, Nanos time, ModuleCache& cache);
  // Whether the process has had this observed module at `time` or later. If not, it is removed.
  bool confirm(const MappedModule& mapped, ProcessId process, ThreadId thread, Nanos time);

 private:
  struct Observation {
    ModuleMap modules;
    // What they were made from. Empty once one has been removed.
    std::vector<os::CodeMapping> mappings;
  };

  std::optional<MappedModule> module_of(ProcessId process, const os::CodeMapping& mapping,
                                        const ModuleCache::Files& files, ModuleCache& cache) const;
  void note_change();

  ReportedModules reported_;
  // Shared with forks.
  std::shared_ptr<const Observation> observed_;
  std::shared_ptr<const StackExtents> extents_ = std::make_shared<StackExtents>();
  ModuleCache::Files files_;
  bool has_news_ = false;
  uint64_t version_ = 0;
  Nanos next_refresh_ = 0;
  Nanos next_unlisted_search_ = 0;
  // When each was last seen to be in place.
  HashMap<ModuleId, Nanos> confirmed_;
};

}  // namespace nfr::jfr
