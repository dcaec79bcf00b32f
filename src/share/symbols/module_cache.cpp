#include "symbols/module_cache.hpp"

#include "runtime/process/inspection.hpp"
#include "runtime/process/process_memory.hpp"
#include "symbols/memory_image.hpp"

namespace nfr {
namespace {

constexpr size_t kHeadSize = 1024;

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

std::shared_ptr<const Module> ModuleCache::find(const Files& files, const ModuleClaim& claim) {
  if (claim.path.find('/') == std::string::npos && matches(ElfFile(os::system_image()), claim)) {
    return from_bytes(files, claim.path, os::system_image());
  }
  std::shared_ptr<Module> found;
  const Address start = claim.bias + ElfFile(claim.head).lowest_address();
  // It may have given up its rights since they were read, so it must prove that it knows the file.
  if (files->is_gone() && files->is_privileged() && !ElfFile::has_magic(claim.head)) return nullptr;
  files->offer_module(claim.path, start, [&](const std::string& location) {
    if (std::shared_ptr<Module> module = open(files, claim.path, location);
        module && matches(module->elf(), claim)) {
      found = std::move(module);
    }
    return found != nullptr;
  });
  if (found || !ElfFile::has_magic(claim.head)) return found;
  found = from_memory(files, claim.path, start);
  return found && matches(found->elf(), claim) ? found : from_bytes(files, claim.path, claim.head);
}

std::optional<MappedModule> ModuleCache::find(const Files& files, const os::CodeMapping& mapping) {
  return place(open(files, mapping), mapping);
}

std::optional<MappedModule> ModuleCache::place(const std::shared_ptr<const Module>& module,
                                               const os::CodeMapping& mapping) {
  const auto bias =
      module ? module->file().bias_of_mapping(mapping.start, mapping.file_offset) : std::nullopt;
  if (!bias) return std::nullopt;
  MappedModule mapped(module, *bias);
  // V8 maps a piece of its own code a second time, among its generated code.
  const bool starts_within_code =
      mapping.start - *bias > 0 && module->file().is_code(mapping.start - *bias - 1);
  if (starts_within_code) std::tie(mapped.start, mapped.end) = std::pair(mapping.start, mapping.end);
  return mapped;
}

std::optional<bool> ModuleCache::compare_head(const Module& module, ProcessId process, ThreadId thread,
                                              Address header) {
  uint8_t buffer[kHeadSize];
  const ByteSpan head(buffer, os::read_memory(process, thread, header, buffer));
  return head.empty() ? std::nullopt : std::optional(module.file().has_head(head));
}

std::shared_ptr<Module> ModuleCache::open(const Files& files, const os::CodeMapping& mapping) {
  if (mapping.path == os::kSystemImage) return from_bytes(files, mapping.path, os::system_image());
  std::shared_ptr<Module> module;
  const auto has_its_number = [&](const std::string& location) {
    const Result<uint64_t> number = os::file_number(location);
    return number && *number == mapping.file_number && (module = open(files, mapping.path, location));
  };
  if (files->offer_mapping(mapping, has_its_number)) return module;
  // Some file systems show a mapping under another number than the file.
  const Result<Address> header = os::header_of_mapping(files->process(), mapping);
  if (!header) return nullptr;
  const auto has_its_build_id = [&](const std::string& location) {
    module = open(files, mapping.path, location);
    return module && !module->file().build_id().empty() &&
           compare_head(*module, files->process(), 0, *header) == true;
  };
  return files->offer_mapping(mapping, has_its_build_id) ? module : from_memory(files, mapping.path, *header);
}

std::shared_ptr<Module> ModuleCache::from_memory(const Files& files, const std::string& path,
                                                 Address header) try {
  const std::vector<uint8_t> image = image_from_memory(header, [&](Address address, std::span<uint8_t> into) {
    return os::read_memory(files->process(), 0, address, into);
  });
  return image.empty() ? nullptr : from_bytes(files, path, image);
} catch (const std::bad_alloc&) {
  return nullptr;
}

std::shared_ptr<Module> ModuleCache::open(const Files& files, const std::string& path,
                                          const std::string& location) {
  const Result<std::string> identity = os::file_identity(location);
  if (!identity) return nullptr;
  for (const std::string& key : {*identity, *identity + path}) {
    if (const auto known = modules_.find(key); known != modules_.end()) {
      known->second->offer_files(files);
      return known->second;
    }
  }
  Result<std::unique_ptr<os::MappedFile>> file = os::map_file(location);
  if (!file) return nullptr;
  // The links to one program, such as busybox, are different commands to their user.
  std::string key = ElfFile((*file)->bytes()).is_program() ? *identity + path : *identity;
  return add(std::move(key), path, std::move(*file), files);
}

std::shared_ptr<Module> ModuleCache::from_bytes(const Files& files, const std::string& path, ByteSpan bytes) {
  std::string key = std::to_string(MixingHash()(as_text(bytes))) + path;
  if (const auto known = modules_.find(key); known != modules_.end()) return known->second;
  return add(std::move(key), path, copy_as_file(bytes), files);
}

std::shared_ptr<Module> ModuleCache::add(std::string key, const std::string& path,
                                         std::unique_ptr<os::MappedFile> file, const Files& files) {
  if (modules_.size() >= size_to_forget_at_) forget_unused();
  auto module = std::make_shared<Module>(next_id_++, path, std::move(file), files);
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
  for (const auto& [key, module] : modules_) module->release_caches();
}

}  // namespace nfr
