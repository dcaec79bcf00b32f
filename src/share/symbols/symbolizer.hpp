#pragma once

#include <map>

#include "symbols/kernel_symbols.hpp"
#include "symbols/module_names.hpp"

namespace nfr {

// Keeps the names of many modules and of the kernel, within one budget for debug data.
// One thread at a time may use it, and that need not be the one that unwinds.
class Symbolizer {
 public:
  // Debug files are looked for in `debug_directories`, then in the system's.
  explicit Symbolizer(const std::vector<std::string>& debug_directories);
  Symbolizer(const Symbolizer&) = delete;

  // It has no limit until one is set.
  DebugBudget& budget() { return *places_.budget; }
  // Why debug data could not be used, each told once. Only the first few are kept.
  std::vector<std::string> take_problems();

  // As ModuleNames::describe. `files` is what Module::files() gave the thread that unwinds.
  std::vector<SourceFrame> describe(const std::shared_ptr<const Module>& module, const Module::Files& files,
                                    Address address);
  // Empty where the kernel hides its names.
  std::string_view kernel_function_at(Address address);
  // It is read again when needed.
  void forget_all();

 private:
  struct Entry {
    std::shared_ptr<const Module> module;
    Module::Files files;
    std::unique_ptr<ModuleNames> names;
  };

  ModuleNames& names_of(const std::shared_ptr<const Module>& module, const Module::Files& files);
  void forget_unused();

  DebugPlaces places_;
  std::vector<std::string> problems_;
  size_t problems_taken_ = 0;
  // A lookup may drop other entries, so they must not move.
  std::map<ModuleId, Entry> entries_;
  size_t size_to_forget_at_ = 0;
  std::optional<KernelSymbols> kernel_;
};

}  // namespace nfr
