#include "jfr/symbolize/module_ledger.hpp"

namespace nfr::jfr {

LateModule& ModuleLedger::module(const std::string& name, const std::string& build_id) {
  return modules_.try_emplace({name, build_id}, LateModule{name, {name, build_id}}).first->second;
}

std::span<const SourceFrame> ModuleLedger::describe(LateModule& module, uint64_t address) {
  constexpr size_t kMaxAnswers = 200'000;
  if (!std::exchange(module.is_searched, true)) module.found = find_names_of_build(module.build, places_);
  if (!module.found) return {};
  if (module.answers.size() > kMaxAnswers) module.answers.clear();
  const auto [entry, is_new] = module.answers.try_emplace(address);
  if (is_new) {
    std::vector<SourceFrame> frames = module.found->names->describe(static_cast<Address>(address));
    if (!frames.back().is_unnamed) entry.value() = std::move(frames);
  }
  return entry->second;
}

}  // namespace nfr::jfr
