#include "symbols/debug_file.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <filesystem>

#include "runtime/host/memory_hints.hpp"
#include "runtime/memory_reserve.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

// Deflate cannot do better than this, so a larger claim is false.
constexpr uint64_t kBestRatio = 1032;
constexpr uint64_t kMaxImageSize = uint64_t{2} << 30;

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

bool inflate_into(std::span<uint8_t> target, ByteSpan packed) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return inflater != nullptr &&
         libdeflate_zlib_decompress(inflater.get(), packed.data(), packed.size(), target.data(),
                                    target.size(), nullptr) == LIBDEFLATE_SUCCESS;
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
  }
  if (!share.take(size) || size > kMaxImageSize) return {};

  std::vector<uint8_t> image;
  image.reserve(size);
  os::prefer_large_pages(image.data(), size);
  image.resize(size);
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
    } else if (!inflate_into(target, slice_from(source, sizeof(elf::CompressionHeader)))) {
      return {};
    }
  }
  return image;
}

std::vector<uint8_t> inflate_section(const ElfFile& file, const elf::Section& section, size_t limit) {
  ByteReader in(file.content(section));
  uint64_t size = 0;
  if (is_compressed(section)) {
    size = inflated_size(file, section);
    in.bytes(sizeof(elf::CompressionHeader));
  } else if (as_text(in.bytes(4)) == "ZLIB") {
    size = in.big_endian(8);
  }
  if (size == 0 || size > limit || !os::may_allocate(size)) return {};
  std::vector<uint8_t> content(size);
  if (!inflate_into(content, in.rest())) return {};
  return content;
}

uint64_t size_of_compressed_sections_when_inflated(const ElfFile& file) {
  uint64_t size = 0;
  for (const elf::Section& section : file.sections()) {
    const ByteSpan content = file.content(section);
    // The older form begins with "ZLIB" and the size.
    const uint64_t claimed =
        is_compressed(section) ? ByteReader(content).native<elf::CompressionHeader>().size
        : file.name_of(section).starts_with(".zdebug") ? ByteReader(slice_from(content, 4)).big_endian(8)
                                                       : 0;
    size += std::min(claimed, kMaxImageSize);
  }
  return size;
}

}  // namespace nfr
