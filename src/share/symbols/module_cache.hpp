#pragma once

#include "runtime/process/process.hpp"
#include "symbols/module_map.hpp"
#include "utilities/hash_map.hpp"

namespace nfr {

// A module as a process reports it.
struct ModuleClaim {
  std::string path;
  Address bias = 0;
  Address dynamic_section = 0;
  // The first bytes of its image; empty if they could not be read.
  ByteSpan head;
};

// Opens each file once for all the processes that map it. A library has one name, whichever paths lead to it.
class ModuleCache {
 public:
  using Files = Module::Files;

  // Kept for the next process of a build or a script, which is likely to map the same files.
  static constexpr size_t kSpareModules = 128;

  // Takes only a file that matches the claim, since the path may lead to a newer one. Without such a file
  // the module is made from its head, which gives its extent and build id. Null without that too.
  std::shared_ptr<const Module> find(const Files& files, const ModuleClaim& claim);
  // Likewise. A file that has been deleted, and cannot be opened, is put together from the process's memory.
  std::optional<MappedModule> find(const Files& files, const os::CodeMapping& mapping);
  // For the mapping's module, which may be null.
  static std::optional<MappedModule> place(const std::shared_ptr<const Module>& module,
                                           const os::CodeMapping& mapping);

  // Whether the process has the module's first bytes, with its build id, at `header`. Empty if nothing can be
  // read there.
  static std::optional<bool> compare_head(const Module& module, ProcessId process, ThreadId thread,
                                          Address header);

  // Forgets the modules that no process maps, and frees the caches of the others.
  void trim();

 private:
  // `path` is what the module is called; `location` is where to read it.
  std::shared_ptr<Module> open(const Files& files, const std::string& path, const std::string& location);
  std::shared_ptr<Module> open(const Files& files, const os::CodeMapping& mapping);
  std::shared_ptr<Module> from_memory(const Files& files, const std::string& path, Address header);
  std::shared_ptr<Module> from_bytes(const Files& files, const std::string& path, ByteSpan bytes);
  std::shared_ptr<Module> add(std::string key, const std::string& path, std::unique_ptr<os::MappedFile> file,
                              const Files& files);
  void forget_unused();

  HashMap<std::string, std::shared_ptr<Module>> modules_;
  ModuleId next_id_ = 1;
  size_t size_to_forget_at_ = 0;
};

}  // namespace nfr
