#include "symbols/module_cache.hpp"

namespace nfr {
namespace {

// Kept for the next process of a build or a script, which is likely to map the same files.
constexpr size_t kSpareModules = 128;

bool matches(const ElfFile& file, const ModuleClaim& claim) {
  if (file.segments().empty()) return false;
  const elf::Segment* dynamic = file.segment(elf::kDynamic);
  if (dynamic != nullptr && claim.bias + dynamic->address != claim.dynamic_section) return false;
  if (!ElfFile::has_magic(claim.head)) return true;
  if (const ByteSpan id = ElfFile(claim.head).build_id(); !id.empty())
    return std::ranges::equal(id, file.build_id());
  const size_t size = std::min(claim.head.size(), file.bytes().size());
  return std::ranges::equal(claim.head.first(size), file.bytes().first(size));
}

}  // namespace

std::shared_ptr<const Module> ModuleCache::find(ProcessId process, const ModuleClaim& claim) {
  if (claim.path.find('/') == std::string::npos && matches(ElfFile(os::system_image()), claim)) {
    return from_bytes(claim.path, os::system_image());
  }
  std::shared_ptr<Module> found;
  const Address start = claim.bias + ElfFile(claim.head).lowest_address();
  os::for_each_path_to_mapped_file(process, claim.path, start, [&](const std::string& location) {
    if (std::shared_ptr<Module> module = open(claim.path, location);
        module && matches(module->elf(), claim)) {
      found = std::move(module);
    }
    return found != nullptr;
  });
  return found || !ElfFile::has_magic(claim.head) ? found : from_bytes(claim.path, claim.head);
}

std::optional<MappedModule> ModuleCache::find(ProcessId process, const os::CodeMapping& mapping) {
  const std::shared_ptr<Module> module = open(mapping.path, os::path_of_mapping(process, mapping));
  const auto bias = module ? module->elf().bias_of_mapping(mapping.start, mapping.file_offset) : std::nullopt;
  return bias ? std::optional(MappedModule(module, *bias)) : std::nullopt;
}

std::shared_ptr<Module> ModuleCache::open(const std::string& path, const std::string& location) {
  const Result<std::string> identity = os::file_identity(location);
  if (!identity) return nullptr;
  std::string key = *identity + path;
  if (const auto known = modules_.find(key); known != modules_.end()) return known->second;
  Result<std::unique_ptr<os::MappedFile>> file = os::map_file(location);
  return file ? add(std::move(key), path, std::move(*file)) : nullptr;
}

std::shared_ptr<Module> ModuleCache::from_bytes(const std::string& path, ByteSpan bytes) {
  std::string key = std::to_string(MixingHash()(as_text(bytes))) + path;
  if (const auto known = modules_.find(key); known != modules_.end()) return known->second;
  return add(std::move(key), path, copy_as_file(bytes));
}

std::shared_ptr<Module> ModuleCache::add(std::string key, const std::string& path,
                                         std::unique_ptr<os::MappedFile> file) {
  if (modules_.size() >= size_to_forget_at_) forget_unused();
  auto module = std::make_shared<Module>(next_id_++, path, std::move(file), debug_directories_);
  modules_.emplace(std::move(key), module);
  return module;
}

void ModuleCache::forget_unused() {
  for (auto entry = modules_.begin(); entry != modules_.end();) {
    entry = entry->second.use_count() == 1 ? modules_.erase(entry) : std::next(entry);
  }
  size_to_forget_at_ = modules_.size() + kSpareModules;
}

void ModuleCache::trim() {
  forget_unused();
  for (const auto& [key, module] : modules_) module->release_names();
}

}  // namespace nfr
