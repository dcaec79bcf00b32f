#include "symbols/debug_file.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <filesystem>

#include "runtime/host/memory_hints.hpp"
#include "runtime/memory_reserve.hpp"
#include "symbols/with_elfutils/packed_section.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

constexpr uint64_t kMaxImageSize = uint64_t{2} << 30;

bool is_needed(std::string_view section) {
  constexpr std::string_view kNeeded[] = {".debug_info",        ".debug_abbrev",    ".debug_aranges",
                                          ".debug_line",        ".debug_line_str",  ".debug_str",
                                          ".debug_str_offsets", ".debug_addr",      ".debug_ranges",
                                          ".debug_rnglists",    ".gnu_debugaltlink"};
  return std::ranges::find(kNeeded, section) != std::end(kNeeded);
}

// As it would be called if it were not compressed.
std::string plain_name(std::string_view section) {
  return section.starts_with(".zdebug") ? "." + std::string(section.substr(2)) : std::string(section);
}

using IsWanted = std::function<bool(ByteSpan file)>;

// Keeps the first file that is wanted.
class DebugFileSearch {
 public:
  DebugFileSearch(const DebugPlaces& places, IsWanted is_wanted)
      : places_(places), is_wanted_(std::move(is_wanted)) {}

  void try_path(const std::string& path) {
    if (!found_) places_.files->offer(path, std::bind_front(&DebugFileSearch::try_location, this));
  }

  // A container may have debug files of its own.
  void try_in_directories(const std::string& path) {
    const std::string inside = (std::filesystem::path("/") / path).lexically_normal().string();
    for (const std::string& directory : places_.directories) try_location(directory + inside);
    try_path(std::string(kSystemDebugDirectory) + inside);
  }

  void try_build_id(ByteSpan build_id) {
    if (const std::string id = to_hex(build_id); id.size() > 2)
      try_in_directories(".build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug");
  }

  std::unique_ptr<os::MappedFile> take() { return std::move(found_); }

 private:
  bool try_location(const std::string& location) {
    if (found_) return true;
    if (auto file = os::map_file(location); file && is_wanted_((*file)->bytes())) found_ = std::move(*file);
    return found_ != nullptr;
  }

  const DebugPlaces& places_;
  IsWanted is_wanted_;
  std::unique_ptr<os::MappedFile> found_;
};

}  // namespace

std::unique_ptr<os::MappedFile> find_debug_file(const ElfFile& module, const std::string& path,
                                                const DebugPlaces& places) {
  const elf::Section* section = module.section(".gnu_debuglink");
  const ByteSpan link = section != nullptr ? module.content(*section) : ByteSpan();
  const std::string name(base_name(c_string(link)));
  const auto checksum =
      ByteReader(slice_from(link, align_up(c_string(link).size() + 1, 4))).native<uint32_t>();
  DebugFileSearch search(places, [&](ByteSpan file) {
    if (file.size() == module.bytes().size() && name == base_name(path)) return false;
    return module.build_id().empty() ? libdeflate_crc32(0, file.data(), file.size()) == checksum
                                     : std::ranges::equal(module.build_id(), ElfFile(file).build_id());
  });
  search.try_build_id(module.build_id());
  if (!name.empty()) {
    std::error_code ignored;
    const std::string home = std::filesystem::weakly_canonical(path, ignored).parent_path().string();
    search.try_path(home + '/' + name);
    search.try_path(home + "/.debug/" + name);
    search.try_in_directories(home + '/' + name);
  }
  return search.take();
}

std::unique_ptr<os::MappedFile> find_shared_debug_file(ByteSpan build_id, const std::string& path,
                                                       const DebugPlaces& places) {
  DebugFileSearch search(
      places, [&](ByteSpan file) { return std::ranges::equal(build_id, ElfFile(file).build_id()); });
  search.try_build_id(build_id);
  if (path.starts_with(kSystemDebugDirectory))
    search.try_in_directories(path.substr(kSystemDebugDirectory.size()));
  if (path.starts_with('/')) search.try_path(path);
  return search.take();
}

std::vector<uint8_t> inflate_debug_sections(const ElfFile& file, DebugShare& share) {
  const auto is_packed = [&](const elf::Section& section) {
    return PackedSection(file, section).is_packed();
  };
  if (std::ranges::none_of(file.sections(), is_packed)) return {};
  std::vector<elf::Section> sections = file.sections();
  std::string names(1, '\0');
  uint64_t size = sizeof(elf::Header) + (sections.size() + 1) * sizeof(elf::Section);
  const auto place = [&](std::string_view name, uint32_t type, uint64_t length) {
    const elf::Section placed{.name = static_cast<uint32_t>(names.size()),
                              .type = type,
                              .offset = static_cast<Address>(size),
                              .size = static_cast<Address>(length),
                              .alignment = 1};
    (names += name) += '\0';
    size += align_up(length, 8);
    return placed;
  };
  for (elf::Section& section : sections) {
    const std::string name = plain_name(file.name_of(section));
    const uint64_t length =
        is_needed(name) ? std::min(PackedSection(file, section).size(), kMaxImageSize) : 0;
    section = length == 0 ? elf::Section{} : place(name, section.type, length);
  }
  sections.push_back(place("", elf::kStrings, names.size() + 1));
  if (!share.take(size) || size > kMaxImageSize) return {};

  std::vector<uint8_t> image;
  image.reserve(size);
  os::prefer_large_pages(image.data(), size);
  image.resize(size);
  elf::Header header = file.header();
  header.segment_count = 0;
  header.segments_offset = 0;
  header.sections_offset = sizeof header;
  header.section_count = static_cast<uint16_t>(sections.size());
  header.names_section = static_cast<uint16_t>(sections.size() - 1);
  std::memcpy(image.data(), &header, sizeof header);
  std::memcpy(image.data() + sizeof header, sections.data(), sections.size() * sizeof(elf::Section));
  std::ranges::copy(names, image.data() + sections.back().offset);
  for (size_t i = 0; i < file.sections().size(); i++) {
    const std::span<uint8_t> target = std::span(image).subspan(sections[i].offset, sections[i].size);
    if (!target.empty() && !PackedSection(file, file.sections()[i]).unpack_into(target)) return {};
  }
  return image;
}

std::vector<uint8_t> inflate_section(const ElfFile& file, const elf::Section& section, size_t limit) {
  const PackedSection packed(file, section);
  if (!packed.is_packed() || packed.size() > limit || !os::may_allocate(packed.size())) return {};
  std::vector<uint8_t> content(packed.size());
  if (!packed.unpack_into(content)) return {};
  return content;
}

std::vector<uint8_t> read_mini_debug_info(const ElfFile& file) {
  constexpr size_t kMaxMiniSize = 64 << 20;
  const elf::Section* section = file.section(".gnu_debugdata");
  return section != nullptr ? unpack_xz(file.content(*section), kMaxMiniSize) : std::vector<uint8_t>();
}

uint64_t size_of_compressed_sections_when_inflated(const ElfFile& file) {
  uint64_t size = 0;
  for (const elf::Section& section : file.sections()) {
    if (const PackedSection packed(file, section); packed.is_packed())
      size += std::min(packed.claimed_size(), kMaxImageSize);
  }
  return size;
}

}  // namespace nfr
