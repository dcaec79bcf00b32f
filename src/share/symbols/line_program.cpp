#include "symbols/line_program.hpp"

#include <algorithm>

#include "utilities/varint.hpp"

namespace nfr {
namespace {

constexpr uint8_t kExtendedLineOpcode = 0;
constexpr uint8_t kCopyLineOpcode = 1;
constexpr uint8_t kFixedAdvanceLineOpcode = 9;

}  // namespace

uint64_t count_line_rows(ByteSpan bytes) {
  ByteReader unit(bytes);
  uint64_t length = unit.native<uint32_t>();
  const bool is_wide = length == UINT32_MAX;
  if (is_wide) length = unit.native<uint64_t>();
  ByteReader in(unit.bytes(std::min<uint64_t>(length, unit.remaining())));
  const auto version = in.native<uint16_t>();
  // The sizes of an address and of a segment selector.
  in.bytes(version >= 5 ? 2 : 0);
  ByteReader header(in.bytes(is_wide ? in.native<uint64_t>() : in.native<uint32_t>()));
  // How addresses and lines advance.
  header.bytes(version >= 4 ? 5 : 4);
  const uint8_t first_special = header.byte();
  const ByteSpan operand_counts = header.bytes(first_special - 1U);
  if (!header.ok()) return 0;

  uint64_t rows = 0;
  while (!in.at_end()) {
    const uint8_t opcode = in.byte();
    if (opcode >= first_special || opcode == kCopyLineOpcode) {
      rows++;
    } else if (opcode == kExtendedLineOpcode) {
      // Only the end of a sequence is a row, and it has no operand.
      rows += in.bytes(read_uleb128(in)).size() == 1 ? 1 : 0;
    } else if (opcode == kFixedAdvanceLineOpcode) {
      in.native<uint16_t>();
    } else {
      for (int operand = 0; operand < operand_counts[opcode - 1]; operand++) read_uleb128(in);
    }
  }
  return rows;
}

}  // namespace nfr
