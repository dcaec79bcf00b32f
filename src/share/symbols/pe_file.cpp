#include "symbols/pe_file.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace nfr {
namespace {

struct CoffHeader {
  uint16_t machine, section_count;
  uint32_t time, symbols_offset, symbol_count;
  uint16_t image_header_size, flags;
};

struct CoffSection {
  char name[8];
  uint32_t memory_size, address, file_size, offset, unused[3], flags;
};

struct CoffDebugEntry {
  uint32_t unused[3], type, size, address, offset;
};

constexpr uint16_t kCoffMachine = 0x8664;
constexpr uint16_t kWideImage = 0x20b;
constexpr uint32_t kCoffExecutable = 0x2000'0000;
// The loader's own limit.
constexpr size_t kMaxCoffSections = 96;
// In the file.
constexpr size_t kSignaturePlaceAt = 0x3c;
// In the image header.
constexpr size_t kHeadersSizeAt = 60;
constexpr size_t kDirectoryCountAt = 108;
enum PeDirectory { kExportDirectory = 0, kFunctionDirectory = 3, kDebugDirectory = 6 };

template <typename T>
T field_at(ByteSpan bytes, uint64_t offset) {
  return ByteReader(slice_from(bytes, offset)).native<T>();
}

std::pair<uint32_t, uint32_t> directory_of(ByteSpan image_header, uint32_t index) {
  if (index >= field_at<uint32_t>(image_header, kDirectoryCountAt)) return {};
  const auto [address, size] =
      field_at<std::array<uint32_t, 2>>(image_header, kDirectoryCountAt + 4 + 8 * index);
  return {address, size};
}

ObjectFile::LoadedSegment as_segment(const CoffSection& section) {
  const uint32_t memory_size = section.memory_size != 0 ? section.memory_size : section.file_size;
  // The file's part is padded.
  return {section.address, memory_size, section.offset, std::min(memory_size, section.file_size),
          (section.flags & kCoffExecutable) != 0};
}

}  // namespace

std::optional<PeFile> PeFile::parse(ByteSpan bytes) {
  if (sizeof(Address) != 8 || std::endian::native != std::endian::little || !as_text(bytes).starts_with("MZ"))
    return std::nullopt;
  ByteReader in(slice_from(bytes, field_at<uint32_t>(bytes, kSignaturePlaceAt)));
  const bool is_signed = as_text(in.bytes(4)) == std::string_view("PE\0\0", 4);
  const ByteSpan stamp = in.bytes(sizeof(CoffHeader));
  const auto header = field_at<CoffHeader>(stamp, 0);
  const ByteSpan image_header = in.bytes(header.image_header_size);
  if (!is_signed || header.machine != kCoffMachine || field_at<uint16_t>(image_header, 0) != kWideImage ||
      header.section_count > kMaxCoffSections)
    return std::nullopt;

  const ByteSpan section_table = in.bytes(header.section_count * sizeof(CoffSection));
  PeFile file(bytes);
  file.add_loaded_segment(as_segment({.file_size = field_at<uint32_t>(image_header, kHeadersSizeAt)}));
  for (ByteReader table(section_table); !table.at_end();)
    file.add_loaded_segment(as_segment(table.native<CoffSection>()));
  file.stamp_ = stamp;
  file.section_table_ = section_table;
  file.exports_ = directory_of(image_header, kExportDirectory);
  const auto [functions, functions_size] = directory_of(image_header, kFunctionDirectory);
  file.functions_ = slice(file.bytes_at(functions), 0, functions_size);
  const auto [debug_entries, debug_entries_size] = directory_of(image_header, kDebugDirectory);
  file.debug_entries_ = slice(file.bytes_at(debug_entries), 0, debug_entries_size);
  if (header.symbols_offset != 0) {
    const uint64_t size = uint64_t{header.symbol_count} * kSymbolSize;
    file.symbols_ = slice(bytes, header.symbols_offset, size);
    file.symbol_names_ = slice_from(bytes, header.symbols_offset + size);
  }
  return file;
}

std::optional<PeDatabaseLink> PeFile::database_link() const {
  constexpr uint32_t kCodeView = 2;
  for (ByteReader entries(debug_entries_); entries.remaining() >= sizeof(CoffDebugEntry);) {
    const auto entry = entries.native<CoffDebugEntry>();
    ByteReader in(slice(bytes(), entry.offset, entry.size));
    if (entry.type != kCodeView || as_text(in.bytes(4)) != "RSDS") continue;
    const PeDatabaseLink link{in.native<os::DatabaseIdentity>(), in.c_string()};
    if (in.ok() && !link.path.empty()) return link;
  }
  return std::nullopt;
}

// Windows maps an image as a whole.
std::optional<Address> PeFile::bias_of_mapping(Address start, uint64_t file_offset) const {
  return file_offset == 0 ? start : ObjectFile::bias_of_mapping(start, file_offset);
}

// The loader rewrites some fields.
bool PeFile::has_head(ByteSpan head) const {
  const auto has = [&](ByteSpan part) {
    const ByteSpan theirs = slice_from(head, static_cast<size_t>(part.data() - bytes().data()));
    const size_t size = std::min(part.size(), theirs.size());
    return std::ranges::equal(part.first(size), theirs.first(size));
  };
  return as_text(head).starts_with("MZ") && has(stamp_) && (section_table_.empty() || has(section_table_));
}

std::optional<PeFunction> PeFile::function_before(Address address) const {
  const auto entry = [&](size_t index) {
    return field_at<PeFunction>(functions_, index * sizeof(PeFunction));
  };
  size_t low = 0;
  for (size_t high = functions_.size() / sizeof(PeFunction); low < high;) {
    const size_t middle = low + (high - low) / 2;
    if (entry(middle).start <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low == 0 ? std::nullopt : std::optional(entry(low - 1));
}

std::optional<PeFunction> PeFile::function_at(Address address) const {
  const std::optional<PeFunction> function = function_before(address);
  return function && address < function->end ? function : std::nullopt;
}

std::optional<PeUnwindInfo> PeFile::unwind_info(const PeFunction& function) const {
  constexpr uint8_t kIsChained = 4 << 3;
  ByteReader in(bytes_at(function.unwind_info & ~1U));
  PeUnwindInfo info;
  // An odd address is that of another entry, and the part has no prologue of its own.
  bool is_chained = function.unwind_info % 2 != 0;
  if (!is_chained) {
    const auto [flags, prologue_size, slots, frame] = in.native<std::array<uint8_t, 4>>();
    info = {static_cast<uint8_t>(flags & 7), prologue_size, static_cast<uint8_t>(frame & 15),
            (frame >> 4) * 16, in.bytes(uint64_t{2} * slots)};
    if (info.version != 1 && info.version != 2) return std::nullopt;
    is_chained = (flags & kIsChained) != 0;
    if (is_chained && slots % 2 != 0) in.bytes(2);
  }
  if (is_chained) info.parent = in.native<PeFunction>();
  return in.ok() ? std::optional(info) : std::nullopt;
}

PeFunction PeFile::first_part(PeFunction function) const {
  for (int links = 0; links < kMaxChain; links++) {
    const std::optional<PeUnwindInfo> info = unwind_info(function);
    if (!info || !info->parent) break;
    function = *info->parent;
  }
  return function;
}

}  // namespace nfr
