#include "symbols/debug_file.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <filesystem>

#include "runtime/memory_reserve.hpp"
#include "symbols/debug_info.hpp"
#include "symbols/with_elfutils/debug_search.hpp"
#include "symbols/with_elfutils/packed_section.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

// Such as the module itself, which its link may name.
bool is_copy_without_more(const ElfFile& file, ByteSpan build_id, size_t module_size) {
  return std::ranges::equal(file.build_id(), build_id) && !has_dwarf(file) &&
         (file.section(".symtab") == nullptr || file.bytes().size() == module_size);
}

// These can only be refused, since the build id has found nothing. But the user may wonder why.
void try_usual_names(DebugSearch& search, const std::string& path) {
  for (const char* suffix : {"", ".debug", ".dbg"}) search.try_name(std::string(base_name(path)) + suffix);
}

}  // namespace

DebugFile find_debug_file(const ElfFile& module, const std::string& path, const DebugPlaces& places) {
  const elf::Section* section = module.section(".gnu_debuglink");
  const ByteSpan link = section != nullptr ? module.content(*section) : ByteSpan();
  const std::string name(base_name(c_string(link)));
  ByteReader after_name(slice_from(link, align_up(c_string(link).size() + 1, 4)));
  const uint64_t checksum = module.read_number(after_name, 4);
  const auto has_checksum = [&](const ElfFile& file) -> Status {
    if (libdeflate_crc32(0, file.bytes().data(), file.bytes().size()) == checksum) return {};
    return Error{"it is of another build, by its checksum"};
  };
  DebugSearch search(places, module.build_id().empty() ? has_checksum : is_of_build(module.build_id()),
                     [&](const ElfFile& file) {
                       return is_copy_without_more(file, module.build_id(), module.bytes().size());
                     });
  search.try_build_id_trees(module.build_id());
  if (!name.empty()) {
    std::error_code ignored;
    const std::string home = std::filesystem::weakly_canonical(path, ignored).parent_path().string();
    search.try_path(home + '/' + name);
    search.try_path(home + "/.debug/" + name);
    search.try_in_directories(home + '/' + name);
  }
  search.try_locators(module.build_id());
  if (!name.empty()) search.try_name(name);
  if (!module.build_id().empty()) try_usual_names(search, path);
  return search.finish();
}

DebugFile find_debug_file(ByteSpan build_id, const std::string& path, const DebugPlaces& places) {
  DebugSearch search(places, is_of_build(build_id),
                     [&](const ElfFile& file) { return is_copy_without_more(file, build_id, 0); });
  search.try_build_id_trees(build_id);
  search.try_locators(build_id);
  try_usual_names(search, path);
  return search.finish();
}

std::vector<uint8_t> inflate_section(const ElfFile& file, const elf::Section& section, size_t limit) {
  const PackedSection packed(file, section);
  if (!packed.is_packed() || packed.size() > limit || !os::may_allocate(packed.size())) return {};
  std::vector<uint8_t> content(packed.size());
  if (!packed.unpack_into(content)) return {};
  return content;
}

Result<std::vector<uint8_t>> read_mini_debug_info(const ElfFile& file) {
  constexpr size_t kMaxMiniSize = 64 << 20;
  const elf::Section* section = file.section(".gnu_debugdata");
  if (section == nullptr) return {};
  std::vector<uint8_t> content = unpack_xz(file.content(*section), kMaxMiniSize);
  if (content.empty()) return Error{"its section .gnu_debugdata is damaged or too large"};
  return content;
}

}  // namespace nfr
