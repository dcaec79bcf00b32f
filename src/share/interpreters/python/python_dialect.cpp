#include "interpreters/dialect.hpp"
#include "utilities/bytes.hpp"

namespace nfr::interpreters::python {
namespace {

// Pairs of steps in the bytecode and in the lines. In 3.9 a pair leads to the next line, and in 3.10 it spans
// one.
int64_t line_by_pairs(ByteReader in, int64_t line, int64_t position, bool pairs_are_spans) {
  constexpr int kNoLine = -128;
  for (int64_t offset = 0; in.remaining() >= 2;) {
    offset += in.byte();
    const auto step = static_cast<int8_t>(in.byte());
    if (offset > position && !pairs_are_spans) return line;
    if (step != kNoLine || !pairs_are_spans) line += step;
    if (offset > position) return line;
  }
  return pairs_are_spans ? 0 : line;
}

// Six bits a byte, with the sign in the lowest.
int64_t read_signed(ByteReader& in) {
  uint64_t value = 0;
  for (unsigned shift = 0, byte = 64; (byte & 64) != 0 && shift < 32; shift += 6)
    value |= uint64_t{(byte = in.byte()) & 63U} << shift;
  return (value & 1) != 0 ? -static_cast<int64_t>(value >> 1) : static_cast<int64_t>(value >> 1);
}

// Only an entry's first byte has its top bit set. It holds the form, and how many instructions the entry
// spans. An instruction without a line gets that of the one before.
int64_t line_by_locations(ByteReader in, int64_t line, int64_t position) {
  constexpr unsigned kOneLine = 10, kNoColumns = 13, kLong = 14;
  for (int64_t offset = 0; !in.at_end();) {
    const unsigned head = in.byte();
    if ((head & 0x80) == 0) continue;
    const unsigned form = head >> 3 & 15;
    if (form >= kOneLine && form < kNoColumns) line += form - kOneLine;
    if (form == kNoColumns || form == kLong) line += read_signed(in);
    offset += int64_t{2} * ((head & 7) + 1);
    if (offset > position) return line;
  }
  return 0;
}

int line_at(const Interpreter& python, const LineTable& table, uint64_t raw_position) {
  const auto position = static_cast<int64_t>(raw_position);
  const ByteReader in(as_bytes(table.lines));
  const int64_t line = position < 0 ? table.first_line
                       : python.minor >= 11
                           ? line_by_locations(in, table.first_line, position)
                           : line_by_pairs(in, table.first_line, position, python.minor == 10);
  return line > 0 && line <= INT32_MAX ? static_cast<int>(line) : 0;
}

}  // namespace

constexpr Dialect kDialect{
    .title = "Python",
    .id = "python",
    .supported_versions = "3.9 to 3.15",
    .line_at = line_at,
    .qualified_name = [](std::string_view, char, std::string_view name) { return std::string(name); },
    .loop_symbol = "_PyEval_EvalFrameDefault",
    .is_own_function =
        [](std::string_view name) { return name.starts_with("Py") || name.starts_with("_Py"); },
    .lock_label = "[waiting for GIL]",
    // Its other locks are built on semaphores.
    .waits_for_lock = [](const ChainSummary&, std::span<const std::string_view>) { return true; }};

}  // namespace nfr::interpreters::python
