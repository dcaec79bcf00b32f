#include <algorithm>
#include <bit>

#include "interpreters/dialect.hpp"
#include "interpreters/ruby/layout.hpp"
#include "utilities/bytes.hpp"

namespace nfr::interpreters::ruby {
namespace {

template <typename Value>
Value value_at(const std::string& bytes, uint64_t offset) {
  return ByteReader(slice_from(as_bytes(bytes), offset)).native<Value>();
}

// How many entries begin at this instruction or before it. The first instructions have the answer in seven
// bits each. A block has it for its start and for each of its words, in which a bit marks each beginning.
uint64_t rank_of(const std::string& index, uint64_t position) {
  if (position < kDirectPositions)
    return value_at<uint64_t>(index, position / kPositionsInWord * sizeof(uint64_t)) >>
               position % kPositionsInWord * 7 &
           0x7f;
  position -= kDirectPositions;
  const uint64_t block =
      kDirectPositions / kPositionsInWord * sizeof(uint64_t) + position / kPositionsInBlock * kIndexBlockSize;
  const uint64_t word = position % kPositionsInBlock / 64;
  const uint64_t before_word = word == 0 ? 0 : value_at<uint64_t>(index, block + 8) >> (word - 1) * 9 & 0x1ff;
  const uint64_t bits = value_at<uint64_t>(index, block + 16 + word * sizeof(uint64_t))
                        << (63 - position % 64);
  return value_at<uint32_t>(index, block) + before_word + static_cast<uint64_t>(std::popcount(bits));
}

int line_at(const Interpreter&, const LineTable& table, uint64_t position) {
  const uint64_t rank = table.lines.size() == kLineEntrySize ? 1
                        : position <= UINT32_MAX             ? rank_of(table.index, position)
                                                             : 0;
  return rank > 0 ? std::max(value_at<int32_t>(table.lines, (rank - 1) * kLineEntrySize), 0) : 0;
}

// As Ruby 3.4 has it in a backtrace: "block in Shop#price".
std::string qualified_name(std::string_view owner, char separator, std::string_view name) {
  const size_t last_blank = name.rfind(' ');
  const size_t start = last_blank == std::string_view::npos ? 0 : last_blank + 1;
  const bool is_method = !owner.empty() &&
                         !(name.ends_with('>') && name.find_first_of(":(") != std::string_view::npos) &&
                         !name.ends_with("<main>");
  return is_method ? std::string(name).insert(start, std::string(owner) + separator) : std::string(name);
}

// A thread also waits so while it sleeps. But then it is in a method that is written in C, and not on its way
// back from one of these.
bool waits_for_lock(const ChainSummary& chain, std::span<const std::string_view> callers) {
  return chain.is_in_bytecode != 0 || std::ranges::any_of(callers, [](std::string_view name) {
           return name == "rb_nogvl" || name.starts_with("rb_thread_io_blocking") ||
                  name == "rb_thread_call_with_gvl" || name == "rb_thread_check_ints" ||
                  name == "rb_thread_schedule" || name == "rb_threadptr_execute_interrupts";
         });
}

}  // namespace

constexpr Dialect kDialect{
    .title = "Ruby",
    .id = "ruby",
    .supported_versions = "3.1 to 4.0",
    .line_at = line_at,
    .qualified_name = qualified_name,
    .loop_symbol = "",
    .is_own_function =
        [](std::string_view name) { return name.starts_with("rb_") || name.starts_with("vm_"); },
    .lock_label = "[waiting for GVL]",
    .waits_for_lock = waits_for_lock};

}  // namespace nfr::interpreters::ruby
