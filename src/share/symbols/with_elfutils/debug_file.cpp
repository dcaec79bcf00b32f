#include "symbols/debug_file.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <filesystem>

#include "utilities/text.hpp"

namespace nfr {
namespace {

// Deflate cannot do better than this, so a larger claim is false.
constexpr uint64_t kBestRatio = 1032;
constexpr uint64_t kLargestImage = uint64_t{2} << 30;

bool same_build(const ElfFile& module, const ElfFile& debug) {
  return !module.build_id().empty() && std::ranges::equal(module.build_id(), debug.build_id());
}

bool is_needed(std::string_view section) {
  constexpr std::string_view kNeeded[] = {".debug_info",        ".debug_abbrev",     ".debug_aranges",
                                          ".debug_line",        ".debug_line_str",   ".debug_str",
                                          ".debug_str_offsets", ".debug_addr",       ".debug_ranges",
                                          ".debug_rnglists",    ".gnu_debugaltlink", ".shstrtab"};
  return std::ranges::find(kNeeded, section) != std::end(kNeeded);
}

bool is_compressed(const elf::Section& section) { return (section.flags & elf::kCompressedSection) != 0; }

uint64_t inflated_size(const ElfFile& file, const elf::Section& section) {
  const ByteSpan content = file.content(section);
  if (!is_compressed(section)) return content.size();
  const auto header = ByteReader(content).native<elf::CompressionHeader>();
  return header.type == elf::kZlibCompression && header.size / kBestRatio <= content.size() ? header.size : 0;
}

bool inflate_into(std::span<uint8_t> target, ByteSpan section) {
  const ByteSpan packed = slice_from(section, sizeof(elf::CompressionHeader));
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return inflater != nullptr &&
         libdeflate_zlib_decompress(inflater.get(), packed.data(), packed.size(), target.data(),
                                    target.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace

std::unique_ptr<os::MappedFile> find_debug_file(const ElfFile& module, const std::string& path,
                                                const std::vector<std::string>& debug_directories) {
  if (const std::string id = to_hex(module.build_id()); id.size() > 2) {
    for (const std::string& directory : debug_directories) {
      auto file = os::map_file(directory + "/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug");
      if (file && same_build(module, ElfFile((*file)->bytes()))) return std::move(*file);
    }
  }

  const elf::Section* link = module.section(".gnu_debuglink");
  if (link == nullptr) return nullptr;
  const std::string name(c_string(module.content(*link)));
  const auto checksum =
      ByteReader(slice_from(module.content(*link), align_up(name.size() + 1, 4))).native<uint32_t>();
  std::error_code ignored;
  const std::string home = std::filesystem::weakly_canonical(path, ignored).parent_path().string();
  std::vector<std::string> places = {home, home + "/.debug"};
  for (const std::string& directory : debug_directories) places.push_back(directory + home);
  for (const std::string& place : places) {
    auto file = os::map_file((std::filesystem::path(place) / base_name(name)).string());
    if (!file) continue;
    const ByteSpan bytes = (*file)->bytes();
    const bool is_module_itself = bytes.size() == module.bytes().size() && name == base_name(path);
    const bool matches = module.build_id().empty()
                             ? libdeflate_crc32(0, bytes.data(), bytes.size()) == checksum
                             : same_build(module, ElfFile(bytes));
    if (matches && !is_module_itself) return std::move(*file);
  }
  return nullptr;
}

std::vector<uint8_t> inflate_debug_sections(const ElfFile& file) {
  if (std::ranges::none_of(file.sections(), is_compressed)) return {};
  std::vector<elf::Section> sections = file.sections();
  uint64_t size = sizeof(elf::Header) + sections.size() * sizeof(elf::Section);
  for (elf::Section& section : sections) {
    const uint64_t length = is_needed(file.name_of(section)) ? inflated_size(file, section) : 0;
    section = length == 0 ? elf::Section{}
                          : elf::Section{.name = section.name,
                                         .type = section.type,
                                         .offset = static_cast<Address>(size),
                                         .size = static_cast<Address>(length),
                                         .alignment = 1};
    size += align_up(length, 8);
    if (size > kLargestImage) return {};
  }

  std::vector<uint8_t> image(size);
  elf::Header header = file.header();
  header.segment_count = 0;
  header.segments_offset = 0;
  header.sections_offset = sizeof header;
  std::memcpy(image.data(), &header, sizeof header);
  std::memcpy(image.data() + sizeof header, sections.data(), sections.size() * sizeof(elf::Section));
  for (size_t i = 0; i < sections.size(); i++) {
    if (sections[i].size == 0) continue;
    const std::span<uint8_t> target = std::span(image).subspan(sections[i].offset, sections[i].size);
    const ByteSpan source = file.content(file.sections()[i]);
    if (!is_compressed(file.sections()[i])) {
      std::ranges::copy(source, target.begin());
    } else if (!inflate_into(target, source)) {
      return {};
    }
  }
  return image;
}

}  // namespace nfr
