#include "symbols/symbolizer.hpp"

#include <algorithm>

#include "symbols/module_cache.hpp"
#include "utilities/log.hpp"

namespace nfr {
namespace {

// Only the entry and the ModuleCache have such a module: no process, and no stack.
constexpr long kIdleUseCount = 2;
constexpr size_t kMaxProblems = 8;

}  // namespace

Symbolizer::Symbolizer(const std::vector<std::string>& debug_directories)
    : places_(DebugPlaces::with_folders(debug_directories)) {
  // The programs that have ended must not keep the lines from those that run.
  budget().set_reclaimer([this] { forget_unused(); });
  places_.report = [this](std::string problem) {
    log_debug("{}", problem);
    if (problems_.size() < kMaxProblems && std::ranges::count(problems_, problem) == 0)
      problems_.push_back(std::move(problem));
  };
}

std::vector<std::string> Symbolizer::take_problems() {
  return {problems_.begin() + static_cast<ptrdiff_t>(std::exchange(problems_taken_, problems_.size())),
          problems_.end()};
}

std::vector<SourceFrame> Symbolizer::describe(const std::shared_ptr<const Module>& module,
                                              const Module::Files& files, Address address) {
  // This reference keeps the entry from looking unused during the lookup.
  const std::shared_ptr<const Module> in_use = module;  // NOLINT(performance-unnecessary-copy-initialization)
  return names_of(in_use, files).describe(address);
}

ModuleNames& Symbolizer::names_of(const std::shared_ptr<const Module>& module, const Module::Files& files) {
  if (const auto known = entries_.find(module->id()); known != entries_.end()) {
    // Another process may reach a debug file that the first could not.
    if (known->second.files == files || known->second.names->has_lines()) return *known->second.names;
    entries_.erase(known);
  }
  if (entries_.size() >= size_to_forget_at_) forget_unused();
  DebugPlaces places = places_;
  places.files = files;
  Entry entry{module, files, ModuleNames::read(*module, places)};
  return *entries_.emplace(module->id(), std::move(entry)).first->second.names;
}

std::string_view Symbolizer::kernel_function_at(Address address) {
  if (!kernel_) kernel_ = KernelSymbols::of_this_kernel();
  return kernel_->find(address);
}

void Symbolizer::forget_unused() {
  std::erase_if(entries_, [](const auto& entry) { return entry.second.module.use_count() <= kIdleUseCount; });
  size_to_forget_at_ = entries_.size() + ModuleCache::kSpareModules;
}

void Symbolizer::forget_all() {
  entries_.clear();
  kernel_.reset();
}

}  // namespace nfr
