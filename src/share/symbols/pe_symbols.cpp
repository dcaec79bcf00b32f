#include "symbols/pe_symbols.hpp"

#include <algorithm>

namespace nfr {
namespace {

constexpr uint16_t kCoffFunctionType = 0x20;
constexpr uint8_t kCoffExternal = 2;
// Enough for the stub of a system call.
constexpr Address kMaxExportedLeaf = 32;

struct ExportDirectory {
  uint32_t unused[5], function_count, name_count, functions, names, indexes;
};

}  // namespace

PeSymbols::PeSymbols(const PeFile& file) : file_(file) {
  add_symbols();
  add_exports();
  std::ranges::stable_sort(entries_, {}, &Entry::start);
}

void PeSymbols::add_symbols() {
  const std::vector<ObjectFile::LoadedSegment>& segments = file_.loaded_segments();
  for (ByteReader in(file_.symbols()); in.remaining() >= PeFile::kSymbolSize;) {
    ByteSpan name = in.bytes(8);
    const auto offset = in.native<uint32_t>();
    const auto section = in.native<uint16_t>();
    const auto type = in.native<uint16_t>();
    const uint8_t storage = in.byte();
    in.bytes(in.byte() * PeFile::kSymbolSize);
    if (ByteReader place(name); place.native<uint32_t>() == 0)
      name = slice_from(file_.symbol_names(), place.native<uint32_t>());
    // Assembly leaves its functions without a type. Sections are numbered from 1, after the headers' segment.
    if ((type != kCoffFunctionType && storage != kCoffExternal) || name.empty() ||
        section >= segments.size() || !segments[section].is_code)
      continue;
    entries_.push_back({static_cast<Address>(segments[section].address + offset), false, name});
  }
}

void PeSymbols::add_exports() {
  const auto [start, size] = file_.exports();
  if (size == 0) return;
  const auto directory = ByteReader(file_.bytes_at(start)).native<ExportDirectory>();
  const ByteSpan functions =
      slice(file_.bytes_at(directory.functions), 0, uint64_t{4} * directory.function_count);
  ByteReader indexes(file_.bytes_at(directory.indexes));
  for (ByteReader names(slice(file_.bytes_at(directory.names), 0, uint64_t{4} * directory.name_count));
       !names.at_end();) {
    const ByteSpan name = file_.bytes_at(names.native<uint32_t>());
    const auto address =
        ByteReader(slice_from(functions, uint64_t{4} * indexes.native<uint16_t>())).native<uint32_t>();
    // Within the directory stands the name of another library's function.
    if (indexes.ok() && address - start >= size && file_.is_code(address))
      entries_.push_back({address, true, name});
  }
}

// Of several at one address, the first.
const PeSymbols::Entry* PeSymbols::entry_before(Address address) const {
  const auto after = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
  if (after == entries_.begin()) return nullptr;
  return &*std::ranges::lower_bound(entries_, std::prev(after)->start, {}, &Entry::start);
}

// For a leaf that has no entry in .pdata. It ends before the next symbol and the next entry.
bool PeSymbols::reaches(const Entry& entry, Address address) const {
  const std::optional<PeFunction> earlier = file_.function_before(address);
  if ((earlier && earlier->end > entry.start) || !file_.is_code(address)) return false;
  if (!entry.is_export) return true;
  // What is not exported has no symbol to end it, but Microsoft's linker pads a function with breakpoints.
  const ByteSpan code = slice(file_.bytes_at(entry.start), 0, address - entry.start);
  return address - entry.start < kMaxExportedLeaf && std::ranges::find(code, 0xcc) == code.end();
}

PeSymbols::Function PeSymbols::find(Address address) const {
  const std::optional<PeFunction> part = file_.function_at(address);
  const Address start = part ? file_.first_part(*part).start : address;
  const Entry* entry = entry_before(start);
  if (entry == nullptr || !(part ? entry->start == start : reaches(*entry, address))) return {start};
  return {entry->start, c_string(entry->name)};
}

}  // namespace nfr
