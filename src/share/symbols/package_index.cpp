#include "symbols/package_index.hpp"

namespace nfr {

std::optional<PackagedUnit> find_packaged_unit(const ElfFile& package, ByteSpan index, uint64_t unit_id) {
  enum Column { kInfo = 1, kAbbreviations = 3, kStringOffsets = 6, kRangeLists = 8 };
  constexpr uint64_t kMaxColumns = 16;
  const auto entry = [&](ByteSpan table, uint64_t place, size_t size) {
    ByteReader in(slice(table, place * size, size));
    return package.read_number(in, size);
  };
  const bool is_standard = entry(index, 0, 2) == 5;
  const uint64_t columns = entry(index, 1, 4);
  const uint64_t units = entry(index, 2, 4);
  const uint64_t slots = entry(index, 3, 4);
  ByteReader in(slice_from(index, 16));
  const ByteSpan ids = in.bytes(slots * 8);
  const ByteSpan rows = in.bytes(slots * 4);
  const ByteSpan kinds = in.bytes(columns * 4);
  const ByteSpan offsets = in.bytes(units * columns * 4);
  const ByteSpan sizes = in.bytes(units * columns * 4);
  if (!in.ok() || columns > kMaxColumns || (!is_standard && entry(index, 0, 4) != 2)) return std::nullopt;

  for (uint64_t tries = 0, slot = unit_id; tries < slots; tries++, slot += (unit_id >> 32) | 1) {
    slot &= slots - 1;
    const uint64_t row = entry(rows, slot, 4);
    if (row == 0) break;
    if (entry(ids, slot, 8) != unit_id) continue;
    PackagedUnit unit;
    for (uint64_t column = 0; column < columns; column++) {
      const uint64_t cell = (row - 1) * columns + column;
      const PackagedUnit::Piece piece{entry(offsets, cell, 4), entry(sizes, cell, 4)};
      const uint64_t kind = entry(kinds, column, 4);
      if (kind == kInfo) unit.info = piece;
      if (kind == kAbbreviations) unit.abbreviations = piece;
      if (kind == kStringOffsets) unit.string_offsets = piece;
      if (kind == kRangeLists && is_standard) unit.range_lists = piece;
    }
    return unit;
  }
  return std::nullopt;
}

}  // namespace nfr
